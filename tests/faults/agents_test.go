//go:build chaos

package faults_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/streaming/pkg/httpstream"
	"k8s.io/streaming/pkg/httpstream/spdy"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/operator/diagnosis"
	"github.com/example/memcached-operator/internal/operator/resources"
	. "github.com/example/memcached-operator/tests/internal/fixture"
)

// forwardPort stands in for the kubelet, and for the agent behind the port. It has no WebSocket, like some gateways.
func forwardPort(w http.ResponseWriter, r *http.Request) {
	if _, err := httpstream.Handshake(r, w, []string{"portforward.k8s.io"}); err != nil {
		return
	}
	pod := client.ObjectKey{Namespace: r.PathValue("namespace"), Name: r.PathValue("name")}
	tunnel := spdy.NewResponseUpgrader().UpgradeResponse(w, r, func(s httpstream.Stream, opened <-chan struct{}) error {
		go func() {
			<-opened
			defer s.Close()
			if s.Headers().Get(corev1.StreamType) == corev1.StreamTypeData {
				answerAs(pod, s)
			}
		}()
		return nil
	})
	if tunnel != nil {
		<-tunnel.CloseChan()
	}
}

func answerAs(name client.ObjectKey, conn io.ReadWriter) {
	for requests := bufio.NewReader(conn); ; {
		var pod corev1.Pod
		var notice contract.Notice
		request, err := http.ReadRequest(requests)
		if err != nil || json.NewDecoder(request.Body).Decode(&notice) != nil || request.Body.Close() != nil ||
			cluster.Get(ctx, name, &pod) != nil {
			return
		}
		body, _ := json.Marshal(reportOf(&pod, notice))
		response := http.Response{
			StatusCode: http.StatusOK, ProtoMajor: 1, ProtoMinor: 1,
			ContentLength: int64(len(body)), Body: io.NopCloser(bytes.NewReader(body)),
		}
		if response.Write(conn) != nil {
			return
		}
	}
}

func reportOf(pod *corev1.Pod, notice contract.Notice) contract.Report {
	since, ready := diagnosis.ReadySince(pod)
	moved := contract.Move{Outcome: contract.Outcome{Result: contract.Moved}, Time: since}
	switch {
	case ready && pod.Labels[cannotTakeLabel] != "":
		moved.Outcome = contract.Outcome{Result: contract.Empty, Reason: contract.WrongKey}
	case !ready:
		failed := contract.Outcome{Result: contract.Failed, Reason: contract.WrongKey}
		return contract.Report{Failure: contract.Move{Outcome: failed, Time: pod.CreationTimestamp.Time}}
	}
	report := Obeyed(notice)
	if report.Move = moved; pod.DeletionTimestamp != nil {
		report.Owner, report.Holdings = false, nil
	}
	if !resources.HasLayout(pod.Labels) {
		report.Router, report.Holdings = nil, nil
	}
	return report
}
