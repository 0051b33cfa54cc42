package released

import (
	"bytes"
	"errors"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/example/memcached-operator/internal/contract"
)

// ReportFromMetrics is for the agent of v0.1.0, which gives no report. Its Move has no time.
func ReportFromMetrics(page []byte) (report contract.Report, err error) {
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(bytes.NewReader(page))
	if err != nil {
		return report, err
	}
	gauge := func(name, label, value string) (float64, map[string]string) {
		for _, metric := range families["memcached_agent_handover_"+name].GetMetric() {
			labels := map[string]string{}
			for _, pair := range metric.GetLabel() {
				labels[pair.GetName()] = pair.GetValue()
			}
			if labels[label] == value {
				return metric.GetGauge().GetValue(), labels
			}
		}
		return 0, nil
	}
	is := func(name, label, value string) bool {
		got, _ := gauge(name, label, value)
		return got == 1
	}
	incoming := func(name string) float64 {
		got, _ := gauge(name, "direction", "in")
		return got
	}

	report.Owner = is("phase", "phase", "Owner") || is("phase", "phase", "Giving")
	report.Receiving = is("phase", "phase", "Receiving")
	if !report.Owner && !report.Receiving && !is("phase", "phase", "Standby") {
		return report, errors.New("the agent's metrics give no phase")
	}
	report.Serving = report.Owner || report.Receiving || is("outcome", "direction", "out")
	_, outcome := gauge("outcome", "direction", "in")
	report.Move.Outcome = contract.Outcome{
		Result: contract.Result(outcome["result"]), Reason: contract.Reason(outcome["reason"]),
		Items: int64(incoming("items")), Seconds: incoming("duration_seconds"), PauseSeconds: incoming("pause_seconds"),
	}
	return report, nil
}
