package router

import (
	"math/bits"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

// command is the kind of a job, as its latency is counted. Listings, watches and the router's own replies are untimed.
type command uint8

const (
	untimed command = iota
	getCommand
	multigetCommand
	changeCommand
	otherCommand
	commands
)

var (
	commandNames = [commands]string{"", "get", "multiget", "change", "other"}

	latencyDescription = prometheus.NewDesc("memcached_router_request_duration_seconds",
		"The time from a request's arrival until its reply is ready for the client.", []string{"command"}, nil)
)

// Each bucket ends at twice the last. The one at latencyBuckets has what took over 8 s.
const firstBucket, latencyBuckets = 64 * time.Microsecond, 18

// latencies are a core's histograms. Prometheus's own would have the loops contend for every request.
type latencies [commands]struct {
	buckets [latencyBuckets + 1]uint64
	sum     time.Duration
}

func (l *latencies) observe(kind command, took time.Duration) {
	l[kind].buckets[min(bits.Len64(uint64(max(took-1, 0)/firstBucket)), latencyBuckets)]++
	l[kind].sum += took
}

func (l *latencies) add(other *latencies) {
	for kind := range l {
		for i, count := range other[kind].buckets {
			l[kind].buckets[i] += count
		}
		l[kind].sum += other[kind].sum
	}
}

func (l *latencies) collect(metrics chan<- prometheus.Metric) {
	for kind := getCommand; kind < commands; kind++ {
		count, upTo := uint64(0), map[float64]uint64{}
		for i, inBucket := range l[kind].buckets {
			count += inBucket
			if i < latencyBuckets {
				upTo[(firstBucket << i).Seconds()] = count
			}
		}
		metrics <- prometheus.MustNewConstHistogram(latencyDescription, count, l[kind].sum.Seconds(), upTo,
			commandNames[kind])
	}
}
