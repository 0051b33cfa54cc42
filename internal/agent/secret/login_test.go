package secret

import (
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/internal/contract/credentials"
)

const overlap = 10 * time.Minute

func recorded(additional, password string) credentials.Recorded {
	login := credentials.Login{Username: "app", Password: password}
	return credentials.Recorded{Additional: additional, Digest: login.Digest()}
}

// pod has a password mounted.
func pod(g Gomega, password string, record credentials.Record) *Logins {
	l := &Logins{}
	l.Learn(record)
	g.Expect(l.Stage(credentials.Data{"username": []byte("app"), "password": []byte(password)})).To(Succeed())
	return l
}

func admitted(l *Logins) (passwords []string) {
	for _, password := range []string{"old", "new", "batch", ""} {
		if l.Admits("app", password) {
			passwords = append(passwords, password)
		}
	}
	return passwords
}

func TestAReplacedPasswordCountsFromTheChange(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, next := NewWithT(t), func(r credentials.Record, current ...credentials.Recorded) credentials.Record {
			return r.Next(current, overlap, time.Now())
		}
		first := next(credentials.Record{}, recorded("", "old"), recorded("jobs", "batch"))
		second := next(first, recorded("", "new"), recorded("jobs", "batch"))
		lagging := pod(g, "old", second)
		g.Expect(lagging.Learn(first)).To(Equal(second.Version))
		g.Expect(admitted(lagging)).To(ConsistOf("old", "new", "batch"))

		time.Sleep(overlap - time.Second)
		late := pod(g, "new", second)
		g.Expect(admitted(late)).To(ConsistOf("old", "new", "batch"))
		time.Sleep(time.Second)
		g.Expect(admitted(late)).To(ConsistOf("new", "batch"))
		g.Expect(next(second, recorded("", "new"), recorded("jobs", "batch"))).To(Equal(second), "a write at rest")

		late.Learn(next(second, recorded("", "new")))
		g.Expect(admitted(late)).To(ConsistOf("new"))
	})
}

func TestAReplacedPasswordRunsOutWithNoOperator(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewWithT(t)
		l := pod(g, "new", credentials.Record{}.Next([]credentials.Recorded{recorded("", "old")}, overlap, time.Now()))
		g.Expect(admitted(l)).To(ConsistOf("old", "new"))
		time.Sleep(overlap)
		g.Expect(admitted(l)).To(ConsistOf("new"))
	})
}

func TestWithNoOverlapTheNewPasswordCountsBeforeItIsMounted(t *testing.T) {
	g := NewWithT(t)
	first := credentials.Record{}.Next([]credentials.Recorded{recorded("", "old")}, 0, time.Now())
	lagging := pod(g, "old", first.Next([]credentials.Recorded{recorded("", "new")}, 0, time.Now()))
	g.Expect(admitted(lagging)).To(ContainElement("new"))
}
