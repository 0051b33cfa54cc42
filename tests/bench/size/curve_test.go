//go:build agent

package size_test

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"math"
	"strconv"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/example/memcached-operator/internal/memcache/protocol"
	"github.com/example/memcached-operator/tests/internal/history"
	"github.com/example/memcached-operator/tests/internal/must"
	"github.com/example/memcached-operator/tests/internal/rig"
	"github.com/example/memcached-operator/tests/internal/server"
)

const (
	middleMiB = 64
	runTime   = 50 * time.Second
	// stepTime gives 25,000 requests a second.
	stepTime = 8 * time.Millisecond
	// mostError is the mean, in points of the hit rate.
	mostError = 3
)

var (
	sizes  = []float64{0.25, 0.5, 1, 2, 4}
	filler = make([]byte, 1<<20)
)

// replay is one cache's client.
type replay struct {
	load
	*bufio.ReadWriter
	// gets and hits are by step.
	gets, hits []int
}

func newReplay(b *testing.B, l load, dial history.Dial) *replay {
	conn, err := dial(b.Context())
	must.Succeed(b, err)
	b.Cleanup(func() { _ = conn.Close() })
	const buffer = 256 << 10
	return &replay{
		load: l, ReadWriter: bufio.NewReadWriter(bufio.NewReaderSize(conn, buffer), bufio.NewWriterSize(conn, buffer)),
	}
}

func (r *replay) set(key int) {
	valueBytes, lifetime := r.item(key)
	_, _ = fmt.Fprintf(r, "set %0*d 0 %d %d noreply\r\n%s\r\n", r.keyBytes, key, lifetime, valueBytes, filler[:valueBytes])
}

func (r *replay) play(s step) error {
	for _, key := range s.sets {
		r.set(key)
	}
	for _, key := range s.deletes {
		_, _ = fmt.Fprintf(r, "delete %0*d noreply\r\n", r.keyBytes, key)
	}
	_, _ = r.WriteString("get")
	for _, key := range s.gets {
		_, _ = fmt.Fprintf(r, " %0*d", r.keyBytes, key)
	}
	_, _ = r.WriteString("\r\n")
	found, err := r.readHits()
	hits := 0
	for _, key := range s.gets {
		if hit, isStored := found[key]; hit {
			hits++
		} else if !isStored {
			found[key] = false
			r.set(key)
		}
	}
	r.gets, r.hits = append(r.gets, len(s.gets)), append(r.hits, hits)
	return err
}

func (r *replay) readHits() (found map[int]bool, err error) {
	found = map[int]bool{}
	for err = r.Flush(); err == nil; {
		var line []byte
		if line, err = r.ReadSlice('\n'); err != nil || string(line) == protocol.EndOfValues {
			break
		}
		head := protocol.ReadHead(line, false)
		if head.Kind != protocol.ValueHead {
			return found, fmt.Errorf("a get is answered by %q", line)
		}
		key, _ := strconv.Atoi(string(bytes.Fields(line)[1]))
		found[key] = true
		_, err = r.Discard(head.Value)
	}
	return found, err
}

// hitRate is that of the last so many reads.
func (r *replay) hitRate(reads float64) float64 {
	gets, hits := 0, 0
	for i := len(r.gets) - 1; i >= 0 && float64(gets) < reads; i-- {
		gets, hits = gets+r.gets[i], hits+r.hits[i]
	}
	return float64(hits) / float64(gets)
}

// BenchmarkCurve sends each load to five caches at once. The middle one has an agent, and its curve is compared with
// the others' true hit rates for the same reads.
func BenchmarkCurve(b *testing.B) {
	var sum, count, worst float64
	var worstAt string
	for _, l := range loads {
		b.Run(l.name, func(b *testing.B) {
			predicted, actual := compare(b, l)
			b.ReportMetric(0, "ns/op")
			for i, size := range sizes {
				miss := 100 * (predicted[i] - actual[i])
				if b.ReportMetric(100*actual[i], fmt.Sprint(size, "x-hits-%")); size == 1 {
					continue
				}
				b.ReportMetric(miss, fmt.Sprint(size, "x-error"))
				if sum, count = sum+math.Abs(miss), count+1; math.Abs(miss) > worst {
					worst, worstAt = math.Abs(miss), fmt.Sprint(l.name, " at ", size, " times the size")
				}
			}
		})
	}
	fmt.Printf("The mean error is %.2f points. The worst is %.2f, for %s.\n", sum/count, worst, worstAt)
	if sum/count > mostError {
		b.Errorf("that is over %d points", mostError)
	}
}

func compare(b *testing.B, l load) (predicted, actual []float64) {
	var middle *rig.Pod
	var replays []*replay
	for _, size := range sizes {
		if size == 1 {
			middle = newShard(b, middleMiB)
			replays = append(replays, newReplay(b, l, middle.Dial))
		} else {
			replays = append(replays, newReplay(b, l, server.Unix(b, "-m", fmt.Sprint(size*middleMiB)).Dial))
		}
	}
	next, pace := l.steps(), time.Tick(stepTime)
	var lastReads float64
	// It ends just as the curve's window has moved on, so that this has the last reads.
	for began, reads := time.Now(), 0.0; reads == lastReads; <-pace {
		s, running := next(float64(time.Since(began))/float64(runTime)), errgroup.Group{}
		for _, r := range replays {
			running.Go(func() error { return r.play(s) })
		}
		if must.Succeed(b, running.Wait()); time.Since(began) > runTime-time.Second {
			window := middle.Curve()
			reads = window.Reads + window.Seconds
			lastReads = cmp.Or(lastReads, reads)
		}
	}
	shard := middle.Curve()
	if !shard.Enough {
		b.Fatalf("the shard has seen too little: %+v", shard)
	}
	for i, size := range sizes {
		predicted, actual = append(predicted, shard.At(size).HitRate), append(actual, replays[i].hitRate(shard.Reads))
	}
	return predicted, actual
}
