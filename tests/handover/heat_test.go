//go:build agent

package handover_test

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/example/memcached-operator/internal/agent/transfer"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/tests/internal/must"
	"github.com/example/memcached-operator/tests/internal/rig"
	"github.com/example/memcached-operator/tests/internal/server"
)

// keys are numbered keys with values of one size.
type keys struct {
	prefix            string
	count, valueBytes int
}

// forEach sends a command for each key, and returns the number of replies that are HD.
func (tr *trial) forEach(k keys, command func(key string) string) (hits int) {
	tr.Helper()
	conn, err := tr.dial(tr.Context())
	must.Succeed(tr, err)
	defer conn.Close()
	go func() {
		out := bufio.NewWriterSize(conn, 64<<10)
		for i := range k.count {
			_, _ = out.WriteString(command(fmt.Sprint(k.prefix, i)))
		}
		_, _ = out.WriteString("mn\r\n")
		_ = out.Flush()
	}()
	for replies := bufio.NewReader(conn); ; {
		line, err := replies.ReadString('\n')
		if must.Succeed(tr, err); line == "MN\r\n" {
			return hits
		} else if line == "HD\r\n" {
			hits++
		}
	}
}

func (tr *trial) store(k keys) {
	value := fmt.Sprintf(" %d q\r\n%s\r\n", k.valueBytes, strings.Repeat("v", k.valueBytes))
	tr.forEach(k, func(key string) string { return "ms " + key + value })
}

func (tr *trial) read(k keys) (hits int) {
	return tr.forEach(k, func(key string) string { return "mg " + key + "\r\n" })
}

func sized(megabytes string) rig.Spec { return rig.Spec{Memcached: []string{"-m", megabytes}} }

// fillAround stores the hot keys first, so that only their reads can save them, and then more than fits in 128 MiB.
func (tr *trial) fillAround(hot keys, afterEachRound func(cold keys)) {
	tr.Helper()
	tr.store(hot)
	for round := range 13 {
		tr.read(hot)
		cold := keys{fmt.Sprint("cold", round, ":"), 10_000, 1000}
		tr.store(cold)
		afterEachRound(cold)
	}
	if hits := tr.read(hot); hits != hot.count {
		tr.Fatalf("memcached itself kept only %d hot keys", hits)
	}
}

func TestHotKeysOutlastAMoveAndNewKeys(t *testing.T) {
	for name, test := range map[string]struct {
		megabytes         string
		hotBytes, newKeys int
		othersAreRead     bool
	}{
		"a restart":                         {"128", 1000, 20_000, false},
		"a shrink":                          {"48", 1000, 10_000, false},
		"a shrink, in a slab class apart":   {"48", 5000, 10_000, false},
		"a restart, among keys once in use": {"128", 1000, 20_000, true},
		"a shrink, among keys once in use":  {"48", 1000, 10_000, true},
	} {
		t.Run(name, func(t *testing.T) {
			// The default timeout is too near to what this copy takes on a busy machine.
			tr, hot := beginWith(t, rig.Options{Grace: 30 * time.Second}, sized("128")), keys{"hot", 2000, test.hotBytes}
			tr.fillAround(hot, func(cold keys) {
				if test.othersAreRead {
					tr.read(cold)
				}
			})
			if test.othersAreRead {
				time.Sleep(3 * time.Second) // memcached's times are in seconds
				tr.read(hot)
			}
			tr.AwaitOnly(tr.Roll(sized(test.megabytes)))
			if test.megabytes == "128" {
				tr.reported(tr.old, contract.Moved, "")
			} else {
				tr.reported(tr.old, contract.Partial, contract.NoRoom)
			}
			tr.store(keys{"new", test.newKeys, 1000})
			if strings.Contains(tr.say("stats"), "STAT evictions 0\r") {
				t.Error("the successor was far from full")
			}
			if hits := tr.read(hot); hits != hot.count {
				t.Errorf("%d of %d hot keys are left", hits, hot.count)
			}
		})
	}
}

func TestACopyThatRunsOutOfTimeKeepsTheHotKeys(t *testing.T) {
	isSlow(t)
	const grace = 12 * time.Second
	hot := keys{"hot", 2000, 1000}
	tr := beginWith(t, rig.Options{Grace: 2 * grace}, sized("128"))
	tr.fillAround(hot, func(keys) {})
	tr.old.DeleteWithin(grace)
	tr.old.AwaitLog("Told to stop")
	time.Sleep(grace / 2) // all the time that the copy has
	tr.AwaitOnly(tr.Roll(sized("128")))
	tr.reported(tr.old, contract.Partial, contract.OutOfTime)
	if hits := tr.read(hot); hits != hot.count {
		t.Errorf("%d of %d hot keys are left, of %+v", hits, hot.count, tr.old.Outcome())
	}
}

// The deadlines follow the bytes sent, so that each case takes its course on any machine.
func TestHotKeysOutlastNewKeysAfterACopyThatWasShortOfTime(t *testing.T) {
	const tight, ample, past = time.Millisecond, time.Hour, -time.Millisecond
	for name, test := range map[string]struct {
		atFirst, nearTheEnd time.Duration
		hotKeys             int
		want                error
	}{
		"it hurries, and ends just in time": {tight, tight, 2000, nil},
		"it hurries, and has time to spare": {tight, ample, 8000, nil},
		"it hurries, and runs out of time":  {tight, past, 2000, transfer.ErrOutOfTime},
		"it runs out of time by surprise":   {ample, past, 2000, transfer.ErrOutOfTime},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			from, to := server.Unix(t, "-m", "48"), server.Unix(t, "-m", "48")
			old, successor := &trial{T: t, dial: from.Dial}, &trial{T: t, dial: to.Dial}
			hot := keys{"hot", test.hotKeys, 1000}
			for _, k := range []keys{hot, {"cold", 36_000 - hot.count, 1000}} {
				old.store(k)
				old.read(k)
			}

			sink, err := transfer.Server{Socket: to.Address, Stall: time.Minute}.Fill(t.Context())
			must.Succeed(t, err)
			defer sink.Close()
			sent, left := 0, test.atFirst
			source, err := transfer.Server{Socket: from.Address, Stall: time.Minute}.Read(t.Context(),
				writerFunc(func(commands []byte) {
					if sent += len(commands); sent > 32<<20 {
						left = test.nearTheEnd
					}
					_, _ = sink.Write(commands) // Sync reports a failure
				}), transfer.Clock{Unix: sink.Unix(), At: time.Now()})
			must.Succeed(t, err)
			err = source.CopyAll(t.Context(), transfer.Bulk{
				Idle: func(key []byte) (int64, bool, bool) {
					isHot := bytes.HasPrefix(key, []byte(hot.prefix))
					return -1, isHot, isHot
				},
				Deadline: func() time.Time { return time.Now().Add(left) }, Overtime: time.Minute,
				Between: func() error { return nil },
			})
			if must.Succeed(t, sink.Sync()); !errors.Is(err, test.want) {
				t.Fatalf("the copy ends with %v; want %v", err, test.want)
			}

			successor.store(keys{"new", 22_000, 1000})
			if strings.Contains(successor.say("stats"), "STAT evictions 0\r") {
				t.Error("the successor was far from full")
			}
			if hits := successor.read(hot); hits != hot.count {
				t.Errorf("%d of %d hot keys are left", hits, hot.count)
			}
		})
	}
}
