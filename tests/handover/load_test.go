//go:build agent

package handover_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/tests/internal/history"
	"github.com/example/memcached-operator/tests/internal/must"
	"github.com/example/memcached-operator/tests/internal/rig"
)

func (tr *trial) connect() net.Conn {
	tr.Helper()
	conn, err := tr.dial(tr.Context())
	must.Succeed(tr, err)
	tr.Cleanup(func() { _ = conn.Close() })
	return conn
}

// flood has four writers give each of their keys a higher and higher number as its flags, as fast as the shard takes
// it, until the old pod has handed over. The result waits for that, and counts the keys that are gone. The others must
// have their last number.
func (tr *trial) flood(mode string, k keys) (lost func() int) {
	var writers sync.WaitGroup
	last, value := make([]int, 4), strings.Repeat("v", k.valueBytes)+"\r\n"
	of := func(writer int) keys {
		return keys{fmt.Sprint(k.prefix, writer, ":"), k.count / len(last), k.valueBytes}
	}
	for writer := range last {
		tr.store(of(writer))
		conn, own := tr.connect(), of(writer)
		writers.Go(func() {
			out := bufio.NewWriterSize(conn, 64<<10)
			for !strings.Contains(tr.old.Log(), "Handed the shard over") && tr.Context().Err() == nil {
				last[writer]++
				for i := range own.count {
					fmt.Fprintf(out, "ms %s%d %d F%d M%s q\r\n", own.prefix, i, own.valueBytes, last[writer], mode)
					_, _ = out.WriteString(value)
				}
			}
			_, _ = out.WriteString("mn\r\n")
			_ = out.Flush()
			if reply, err := bufio.NewReader(conn).ReadString('\n'); reply != "MN\r\n" {
				tr.Errorf("a writer got %q and %v", reply, err)
			}
		})
	}
	return func() (lost int) {
		writers.Wait()
		for writer, number := range last {
			conn, own := tr.connect(), of(writer)
			go func() {
				for i := range own.count {
					fmt.Fprintf(conn, "mg %s%d f\r\n", own.prefix, i)
				}
			}()
			replies := bufio.NewReader(conn)
			for range own.count {
				if reply, _ := replies.ReadString('\n'); reply == "EN\r\n" {
					lost++
				} else if reply != fmt.Sprintf("HD f%d\r\n", number) {
					tr.Fatalf("a key that was last given %d is %q", number, reply)
				}
			}
		}
		return lost
	}
}

func TestAFloodOfWritesNeverDefeatsAMove(t *testing.T) {
	isSlow(t)
	spec := rig.Spec{Memcached: []string{"-m", "1024", "-I", "2m"}}
	for name, test := range map[string]struct {
		mode string
		keys
		mayShed bool
	}{
		"large sets":     {"S", keys{"large", 400, 1_500_000}, true},
		"large replaces": {"R", keys{"large", 400, 1_500_000}, false},
		"small sets":     {"S", keys{"small", 400_000, 10}, false},
	} {
		t.Run(name, func(t *testing.T) {
			tr := beginAlone(t, rig.Options{Grace: 20 * time.Second, DirectLink: true}, spec)
			tr.fill(&history.Stock{Keys: *stockKeys})
			awaitLost := tr.flood(test.mode, test.keys)
			unlisted := spec
			unlisted.NeverReady = true // so that the writers keep their connections
			tr.Roll(unlisted)
			lost := awaitLost()

			must.Succeed(t, tr.serves(whole).CheckPlanned(history.Excuses{}))
			tr.firstAttemptSucceeded()
			shed := strings.Contains(tr.old.Log(), `"result":"Partial","reason":"TooBusy"`)
			if t.Logf("%d values were shed", lost); lost > 0 && !shed || shed && !test.mayShed {
				t.Errorf("%d values were lost; a shed was reported: %v", lost, shed)
			}
		})
	}
}

func TestClientsThatReadNoRepliesAreResetAndTheFirstAttemptGoesOn(t *testing.T) {
	tr := begin(t)
	tr.say(set("large", strings.Repeat("v", 900_000)))
	var stalled []net.Conn
	for i := range 200 {
		conn := tr.connect()
		fmt.Fprintf(conn, "get%s\r\nset stalled%d 0 0 1\r\nv\r\n", strings.Repeat(" large", 40), i)
		_, err := conn.Read(make([]byte, 1))
		must.Succeed(t, err)
		stalled = append(stalled, conn)
	}
	tr.wasSmooth(tr.endsOn(tr.Roll(usual()), whole), 1)
	tr.reported(tr.old, contract.Moved, "")
	tr.firstAttemptSucceeded()
	for _, conn := range stalled {
		if size, err := io.Copy(io.Discard, conn); err == nil {
			t.Fatalf("a stalled client was closed in good order, after %d bytes", size)
		}
	}
}

func TestAnIdleTimeoutClosesOnlyIdleConnections(t *testing.T) {
	tr := beginIdle(t, rig.Spec{Agent: func(o *contract.Options) {
		o.Clients.IdleTimeout, o.Clients.Backlog = 3*time.Second, 64
	}})
	idle, busy := tr.connect(), tr.connect()
	tr.Await("the idle connection is closed", func() bool {
		_, _ = io.WriteString(busy, "mn\r\n")
		_, err := io.ReadFull(busy, make([]byte, len("MN\r\n")))
		must.Succeed(t, err)
		_ = idle.SetReadDeadline(time.Now().Add(100 * time.Millisecond))
		_, err = idle.Read(make([]byte, 1))
		return !errors.Is(err, os.ErrDeadlineExceeded)
	})
	_, _ = io.WriteString(busy, "mn\r\n")
	_, err := io.ReadFull(busy, make([]byte, len("MN\r\n")))
	must.Succeed(t, err)
}

// A pod that is deleted has three quarters of its grace period for the copy.
func TestThousandsOfBusyClientsDoNotStarveTheCopy(t *testing.T) {
	isSlow(t)
	grace := 40 * time.Second
	if os.Getenv(rig.CoresVariable) != "" {
		grace *= 2 // twice the loops leave the copy half its share of the same cores
	}
	tr := beginAlone(t, rig.Options{Grace: grace, DirectLink: true}, sized("512"))
	stock := keys{"stock", 300_000, 1000}
	tr.store(stock)
	var clients sync.WaitGroup
	for i := range 4000 {
		conn := tr.connect()
		clients.Go(func() {
			request, replies := fmt.Sprintf("mg stock%d\r\nms own%[1]d 1\r\nv\r\n", i), make([]byte, len("HD\r\nHD\r\n"))
			for err := error(nil); err == nil; _, err = io.ReadFull(conn, replies) {
				_, _ = io.WriteString(conn, request)
			}
		})
	}
	tr.AwaitOnly(tr.Evict(tr.old))
	clients.Wait()
	tr.reported(tr.old, contract.Moved, "")
	if hits := tr.read(stock); hits != stock.count {
		t.Errorf("%d of %d keys are left", hits, stock.count)
	}
	t.Logf("%+v", tr.old.Outcome())
}
