package main

import (
	"flag"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

func TestFlagDefaultsSuitMakeRun(t *testing.T) {
	g := NewWithT(t)
	f, err := parseFlags(flag.NewFlagSet("", flag.ContinueOnError), nil)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(f.resyncPeriod).To(Equal(3 * time.Minute))
	g.Expect(f.webhook).To(Equal(webhookOff))
	g.Expect(f.leaderElect).To(BeFalse())
	g.Expect(f.concurrency).To(BeNumerically(">", 1))
}

func TestBadFlagsNameTheFix(t *testing.T) {
	for want, args := range map[string][]string{
		"write self-signed, mounted or off": {"--conversion-webhook=true"},
		"--resync-period must be at least":  {"--resync-period=0"},
		"--max-concurrent-reconciles must":  {"--max-concurrent-reconciles=0"},
		`"false" belongs to no flag`:        {"--leader-elect", "false"},
	} {
		_, err := parseFlags(flag.NewFlagSet("", flag.ContinueOnError), args)
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(want)))
	}
}
