package secret

import (
	"sync/atomic"

	"github.com/example/memcached-operator/internal/contract/credentials"
)

// KeepLogin keeps the mounted login in force for its user.
func (k Keeper) KeepLogin(mount string, user User) error {
	return k.keep("auth", mount, user, credentials.UsernameKey, credentials.PasswordKey)
}

// Login is the User of a login that the agent checks itself.
type Login struct {
	// Text is set if clients log in by the text protocol, which allows fewer characters.
	Text    bool
	current atomic.Pointer[credentials.Login]
}

// Stage is as in User.
func (l *Login) Stage(data credentials.Data) error {
	next, err := credentials.ParseLogin(data, l.Text)
	if err == nil {
		l.current.Store(&next)
	}
	return err
}

// Activate is as in User.
func (*Login) Activate() error { return nil }

// Admits judges what a client presents.
func (l *Login) Admits(username, password string) bool {
	return l.current.Load().Admits(username, password)
}
