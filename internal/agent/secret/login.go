package secret

import (
	"encoding/json"
	"log/slog"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/example/memcached-operator/internal/contract/credentials"
)

// KeepLogin keeps the mounted login in force for its user.
func (k Keeper) KeepLogin(mount string, user User) error {
	return k.keep("auth", mount, user, credentials.UsernameKey, credentials.PasswordKey)
}

// Logins are those that the agent checks itself: the mounted one, of which it is the User, and any on the operator's
// record. Its methods are safe for concurrent use.
type Logins struct {
	mutex   sync.Mutex
	mounted credentials.Digest
	record  credentials.Record
	// differSince is when the record came to lack the mounted login. While the operator is away, the overlap of the
	// recorded login counts from then.
	differSince time.Time
}

// Stage is as in User.
func (l *Logins) Stage(data credentials.Data) error {
	next, err := credentials.ParseLogin(data, false)
	if err == nil {
		l.update(func() { l.mounted = next.Digest() })
	}
	return err
}

// Activate is as in User.
func (*Logins) Activate() error { return nil }

// Learn takes a record from any source, however old, and returns the Version that is in force.
func (l *Logins) Learn(record credentials.Record) (version int64) {
	l.update(func() {
		if record.Version > l.record.Version {
			l.record = record
		}
		version = l.record.Version
	})
	return version
}

// Read is Learn for the mounted record, if there is one.
func (l *Logins) Read(file string) {
	text, err := os.ReadFile(file)
	if err != nil {
		return
	}
	var record credentials.Record
	if err := json.Unmarshal(text, &record); err != nil {
		slog.Debug("Cannot read the record of logins", "error", err)
		return
	}
	l.Learn(record)
}

func (l *Logins) update(change func()) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	change()
	if slices.ContainsFunc(l.record.Logins, func(r credentials.Recorded) bool { return r.Digest == l.mounted }) {
		l.differSince = time.Time{}
	} else if l.differSince.IsZero() {
		l.differSince = time.Now()
	}
}

// Judge says whether a login counts, and whether it is one that has not been replaced.
func (l *Logins) Judge(login credentials.Digest) (counts, isCurrent bool) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	now, replaced := time.Now(), false
	for _, r := range l.record.Logins {
		switch {
		case r.Digest != login:
		case r.Until != 0:
			counts, replaced = counts || now.Unix() < r.Until, true
		case r.Additional == "" && !l.differSince.IsZero():
			counts = counts || now.Sub(l.differSince) < time.Duration(l.record.OverlapSeconds)*time.Second
		default:
			return true, true
		}
	}
	return counts || login == l.mounted, login == l.mounted && !replaced
}

// Admits judges what a client presents.
func (l *Logins) Admits(username, password string) bool {
	counts, _ := l.Judge(credentials.Login{Username: username, Password: password}.Digest())
	return counts
}
