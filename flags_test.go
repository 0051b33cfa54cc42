package main

import (
	"flag"
	"io"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

func TestFlagDefaultsSuitMakeRun(t *testing.T) {
	g := NewWithT(t)
	f, err := parseFlags(flag.NewFlagSet("", flag.ContinueOnError), nil, "")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(f.resyncPeriod).To(Equal(3 * time.Minute))
	g.Expect(f.webhook).To(Equal(webhookOff))
	g.Expect(f.controllers).To(ConsistOf("memcached", "demo", "pod"))
	g.Expect(f.namespaces).To(BeEmpty())
	g.Expect(f.leaderElect).To(BeFalse())
	g.Expect(f.concurrency).To(BeNumerically(">", 1))
}

func TestBadFlagsNameTheFix(t *testing.T) {
	for want, args := range map[string][]string{
		"write self-signed, mounted or off":   {"--conversion-webhook=true"},
		"--resync-period must be at least":    {"--resync-period=0"},
		"--max-concurrent-reconciles must":    {"--max-concurrent-reconciles=0"},
		"choose from memcached, demo and pod": {"--controllers=pod,demos"},
		`"false" belongs to no flag`:          {"--leader-elect", "false"},
	} {
		set := flag.NewFlagSet("", flag.ContinueOnError)
		set.SetOutput(io.Discard)
		_, err := parseFlags(set, args, "")
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(want)))
	}
}

func TestListsAreReadAsPeopleTypeThem(t *testing.T) {
	g := NewWithT(t)
	f, err := parseFlags(flag.NewFlagSet("", flag.ContinueOnError), []string{"--controllers=pod, demo,"}, " a, b,\n")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(f.controllers).To(ConsistOf("pod", "demo"))
	g.Expect(f.namespaces).To(ConsistOf("a", "b"))

	for _, list := range []string{"*", ",", "a;b", "Shop"} {
		_, err := parseFlags(flag.NewFlagSet("", flag.ContinueOnError), nil, list)
		g.Expect(err).To(MatchError(ContainSubstring("such as a,b")), list)
	}
}
