//go:build agent

package router_test

import (
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/operator/sizing"
	"github.com/example/memcached-operator/tests/internal/must"
	"github.com/example/memcached-operator/tests/internal/rig"
)

// BenchmarkMemory gives the growth of a shard's agent for each connection, once each has sent and read more than any
// buffer holds.
func BenchmarkMemory(b *testing.B) {
	const connections = 4000
	large := strings.Repeat("v", 100_000)
	request := fmt.Sprintf("set large 0 0 %d noreply\r\n%s\r\nget large\r\n", len(large), large) +
		strings.Repeat("gats 0 none\r\n", 200)
	reply := make([]byte, len(fmt.Sprintf("VALUE large 0 %d\r\n%s\r\n", len(large), large))+201*len("END\r\n"))

	for _, withTLS := range []bool{false, true} {
		b.Run(fmt.Sprint("tls=", withTLS), func(b *testing.B) {
			secret, client := rig.SelfSigned(b)
			tlsDir, spec, allowed := rig.Mount(b, b.TempDir(), secret), spec, sizing.ClientBytes
			if withTLS {
				allowed += sizing.TLSBytes
				spec.Agent = func(o *contract.Options) {
					o.TLSDir, o.Clients.Listen, o.Clients.ListenTLS = tlsDir, "", o.Clients.Listen
				}
			}
			pod, _ := rig.Alone.Start(b, options(), spec, 1)
			before := pod.Memory().Resident
			var conns []net.Conn
			for range connections {
				conn, err := pod.Dial(b.Context())
				must.Succeed(b, err)
				defer conn.Close()
				if withTLS {
					secured := tls.Client(conn, client)
					must.Succeed(b, secured.Handshake())
					conn = secured
				}
				conns = append(conns, conn)
			}
			for b.Loop() {
				for _, conn := range conns {
					_, err := io.WriteString(conn, request)
					must.Succeed(b, err)
					_, err = io.ReadFull(conn, reply)
					must.Succeed(b, err)
				}
			}

			b.ReportMetric(0, "ns/op")
			b.ReportMetric((pod.Memory().Resident-before)*1024/connections, "KiB/conn")
			b.ReportMetric(float64(allowed>>10), "allowed-KiB/conn")
		})
	}
}

// BenchmarkRequest gives the peak of a default cache's agent, with every connection busy, beside what its pod requests.
func BenchmarkRequest(b *testing.B) {
	const connections = 1024
	c, pod := ours(b, rig.InEachShard, 3, 0)
	c.servers = func(int) []string { return []string{pod.Address()} }
	run := workload{clients: connections, keysPerGet: 1, keys: 100_000, valueBytes: 1000}.prepare(b, c)
	for b.Loop() {
		run(10 * time.Second)
	}
	peak, requested := pod.Memory().Peak, float64(sizing.Shard(connections, false, sizing.MiB).Steady)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(peak, "MiB")
	b.ReportMetric(peak/requested, "of-request")
}
