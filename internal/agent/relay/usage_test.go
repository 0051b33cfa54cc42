package relay

import (
	"fmt"
	"testing"
	"time"

	"github.com/example/memcached-operator/internal/agent/link"
)

func use(u *usage, prefix string, keys int, at time.Time) { useWith(0, u, prefix, keys, at) }

func useWith(flags link.Flags, u *usage, prefix string, keys int, at time.Time) {
	for i := range keys {
		u.record(&link.Request{Key: fmt.Append(nil, prefix, i), Flags: flags}, at)
	}
}

func TestNoKeyInUseIsForgottenWhileOthersComeAndGo(t *testing.T) {
	const hot, allOthers = 2000, 2_000_000 // which is twice the keys that it has room for
	for _, others := range []struct {
		seconds int
		flags   link.Flags
	}{{200, 0}, {2, 0}, {2, link.Change}} {
		now := time.Now()
		u := newUsage(now)
		use(u, "hot", hot, now)
		for second := range others.seconds {
			now = now.Add(time.Second)
			use(u, "hot", hot, now)
			useWith(others.flags, u, fmt.Sprint(second, "-"), allOthers/others.seconds, now)
		}
		idleTimes, forgotten := u.idleTimes(now), 0
		for i := range hot {
			if idle, known, _ := idleTimes(fmt.Append(nil, "hot", i)); !known || idle != 0 {
				forgotten++
			}
		}
		if forgotten > 0 {
			t.Errorf("among others of %+v, %d of %d keys in use seem idle", others, forgotten, hot)
		}
	}
}

func TestAKeyIsRecordedHoweverBusyItsSecond(t *testing.T) {
	const keys = 100
	now := time.Now()
	u := newUsage(now)
	for range 500 {
		use(u, "busy", 1000, now)
	}
	use(u, "key", keys, now)
	idleTimes := u.idleTimes(now)
	for i := range keys {
		if _, known, _ := idleTimes(fmt.Append(nil, "key", i)); !known {
			t.Fatalf("the use of key%d is not known", i)
		}
	}
}

func TestIdleTimes(t *testing.T) {
	began := time.Now()
	u := newUsage(began)
	if _, known, _ := u.idleTimes(began)([]byte("key0")); known {
		t.Error("a key that was never used is known")
	}
	use(u, "key", 1, began.Add(10*time.Second))
	// A key can be used after the clock was read, and before its slot is.
	for asked, want := range map[int]int64{9: 0, 10: 0, 11: 1, 86_410: 86_400} {
		at := began.Add(time.Duration(asked) * time.Second)
		if idle, known, _ := u.idleTimes(at)([]byte("key0")); !known || idle != want {
			t.Errorf("in second %d, it has been idle for %d (known: %v), want %d", asked, idle, known, want)
		}
	}
}

func TestASingleReadDoesNotPutAKeyInUse(t *testing.T) {
	now := time.Now()
	u := newUsage(now)
	use(u, "once", 1, now)
	use(u, "twice", 1, now)
	use(u, "twice", 1, now)
	useWith(link.Change, u, "lock", 1, now)
	idleTimes := u.idleTimes(now)
	for key, want := range map[string]bool{"once0": false, "twice0": true, "lock0": true} {
		if _, known, got := idleTimes([]byte(key)); !known || got != want {
			t.Errorf("%s is known: %v, and in use: %v, want true and %v", key, known, got, want)
		}
	}
}
