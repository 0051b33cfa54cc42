package watchdog

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

func TestOnlyUnbrokenSilenceCounts(t *testing.T) {
	for name, c := range map[string]struct {
		// heardEvery is zero for never.
		heardEvery    time.Duration
		silent, ended bool
		hung, restart time.Duration
	}{
		"stopped":          {hung: downAfter, restart: restartAfter},
		"very busy":        {heardEvery: downAfter - tick},
		"now and then":     {heardEvery: restartAfter - tick, hung: downAfter},
		"one thread hangs": {heardEvery: tick, silent: true, hung: downAfter, restart: restartAfter},
		"ended":            {ended: true},
	} {
		var w Watchdog
		var hung, restart time.Duration
		w.ended.Store(c.ended)
		for at := tick; at < 5*time.Minute && restart == 0; at += tick {
			if w.count(c.heardEvery > 0 && at%c.heardEvery == 0, c.silent) {
				restart = at
			}
			if w.IsHung() && hung == 0 {
				hung = at
			}
		}
		NewWithT(t).Expect([]time.Duration{hung, restart}).To(HaveExactElements(c.hung, c.restart), name)
	}
}
