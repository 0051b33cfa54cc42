package v1_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	cachev1 "github.com/example/memcached-operator/api/v1"
)

func TestLifetime(t *testing.T) {
	g := NewWithT(t)
	for text, want := range map[cachev1.Lifetime]time.Duration{
		"90m": 90 * time.Minute, "1h30m": 90 * time.Minute, "1.5h": 90 * time.Minute, "45s": 45 * time.Second,
		"2d": 48 * time.Hour, "1d12h": 36 * time.Hour, "0.5d": 12 * time.Hour, "0d1s": time.Second,
		"9999d999999h": (9999*24 + 999999) * time.Hour,
	} {
		g.Expect(text.Duration()).To(Equal(want), string(text))
	}
	for _, text := range []cachev1.Lifetime{
		"", "0", "0s", "60", "d", "-1h", "-1d", "2d-1h", "1h2d", "1 h", "1w", "999999d",
	} {
		g.Expect(text.Duration()).Error().To(MatchError(ContainSubstring("such as 90m")), string(text))
	}
}

func FuzzLifetime(f *testing.F) {
	for _, seed := range []string{"1h30m", "2d", "106751d23h47m", "1.5d1ns", "dd"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		duration, err := cachev1.Lifetime(text).Duration()
		if err != nil {
			return
		}
		if again, err := cachev1.Lifetime(duration.String()).Duration(); duration <= 0 || err != nil || again != duration {
			t.Fatalf("%q gave %v, and that gave %v, %v", text, duration, again, err)
		}
	})
}
