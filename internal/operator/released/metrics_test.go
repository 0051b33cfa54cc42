package released

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/internal/contract"
)

func page(samples ...string) []byte {
	var text strings.Builder
	for _, sample := range samples {
		name, _, _ := strings.Cut(sample, "{")
		text.WriteString("# TYPE memcached_agent_handover_" + name + " gauge\nmemcached_agent_handover_" + sample + "\n")
	}
	return []byte(text.String())
}

func TestTheReleasedAgentIsHeardThroughItsMetrics(t *testing.T) {
	g := NewWithT(t)
	g.Expect(ReportFromMetrics(page(
		`phase{phase="Owner"} 1`, `outcome{direction="in",reason="",result="Moved"} 1`, `items{direction="in"} 7`,
	))).To(Equal(contract.Report{
		Owner: true, Serving: true, Move: contract.Move{Outcome: contract.Outcome{Result: contract.Moved, Items: 7}},
	}))
	g.Expect(ReportFromMetrics(page(`phase{phase="Standby"} 1`))).To(BeZero(), "in doubt")
	g.Expect(ReportFromMetrics(page(`phase{phase="Standby"} 1`, `outcome{direction="out",result="Moved"} 1`))).
		To(Equal(contract.Report{Serving: true}), "forwarding")
	g.Expect(ReportFromMetrics(page())).Error().To(HaveOccurred())
}
