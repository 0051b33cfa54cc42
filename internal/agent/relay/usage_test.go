package relay

import (
	"fmt"
	"testing"
	"time"

	"github.com/example/memcached-operator/internal/agent/link"
)

func use(u *usage, prefix string, keys int, at time.Time) {
	for i := range keys {
		u.record(&link.Request{Key: fmt.Append(nil, prefix, i)}, at)
	}
}

func TestNoKeyInUseIsForgottenWhileOthersComeAndGo(t *testing.T) {
	const hot, others, seconds = 2000, 10_000, 200
	now := time.Now()
	u := newUsage(now)
	for second := range seconds { // which is twice the keys that it has room for
		now = now.Add(time.Second)
		use(u, "hot", hot, now)
		use(u, fmt.Sprint(second, "-"), others, now)
	}
	idleTimes, forgotten := u.idleTimes(now), 0
	for i := range hot {
		if idle, known := idleTimes(fmt.Append(nil, "hot", i)); !known || idle != 0 {
			forgotten++
		}
	}
	if forgotten > 0 {
		t.Errorf("%d of %d keys in use seem idle", forgotten, hot)
	}
}

func TestIdleTimes(t *testing.T) {
	began := time.Now()
	u := newUsage(began)
	if _, known := u.idleTimes(began)([]byte("key0")); known {
		t.Error("a key that was never used is known")
	}
	use(u, "key", 1, began.Add(10*time.Second))
	// A key can be used after the clock was read, and before its slot is.
	for asked, want := range map[int]int64{9: 0, 10: 0, 11: 1, 86_410: 86_400} {
		at := began.Add(time.Duration(asked) * time.Second)
		if idle, known := u.idleTimes(at)([]byte("key0")); !known || idle != want {
			t.Errorf("in second %d, it has been idle for %d (known: %v), want %d", asked, idle, known, want)
		}
	}
}
