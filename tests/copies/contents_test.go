//go:build agent

package copies_test

import (
	"fmt"
	"io"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/example/memcached-operator/tests/internal/history"
	"github.com/example/memcached-operator/tests/internal/must"
	"github.com/example/memcached-operator/tests/internal/rig"
)

func set(key, value string) string { return fmt.Sprintf("set %s 0 0 %d\r\n%s", key, len(value), value) }

// behindTheRelay sends a command to a pod's own memcached, and waits until that has been carried out.
func (tr *trial) behindTheRelay(p *rig.Pod, command string) {
	tr.Helper()
	conn, err := p.DialMemcached(tr.Context())
	must.Succeed(tr, err)
	defer conn.Close()
	_, err = io.WriteString(conn, command+"\r\nquit\r\n")
	must.Succeed(tr, err)
	_, _ = io.Copy(io.Discard, conn)
}

func TestAChangeThatStoresNothingReachesTheBackup(t *testing.T) {
	tr := begin(t, twoCopies, 1, 0)
	owner, _ := tr.members(0)
	tr.expect("STORED\r\nSTORED", set("deleted", "old"), set("counted", "1"))
	tr.behindTheRelay(owner, "delete deleted\r\ndelete counted") // as an eviction does
	tr.expect("NOT_FOUND\r\nNOT_FOUND", "delete deleted", "incr counted 1")
	tr.failOver(0)
	tr.expect("END", "get deleted counted")
}

func TestWhatABackupCannotStoreItDeletes(t *testing.T) {
	tr := begin(t, rig.Spec{Copies: 2, Memcached: []string{"-m", "16", "-I", "4m", "-M"}}, 1, 0)
	_, backup := tr.members(0)
	tr.expect("STORED\r\nSTORED", set("large", "old"), set("small", "old"))
	for i := range 400 {
		tr.behindTheRelay(backup, set(fmt.Sprint("filler", i), strings.Repeat("f", 50_000)))
	}
	for i := range 300 {
		tr.behindTheRelay(backup, set(fmt.Sprint("small-filler", i), strings.Repeat("f", 5000)))
	}
	tr.expect("STORED\r\nSTORED", set("large", strings.Repeat("v", 3<<20)), set("small", strings.Repeat("v", 5000)))
	tr.failOver(0)
	tr.expect("END", "get large small")
}

func TestAFlushReachesTheBackupInItsOrder(t *testing.T) {
	tr := begin(t, twoCopies, 1, 0)
	tr.expect("STORED\r\nOK\r\nSTORED", set("before", "v"), "flush_all", set("after", "v"))
	tr.failOver(0)
	tr.expect("VALUE after 0 1\r\nv\r\nEND", "get before after")
}

func TestADelayedFlushOutlivesAFailover(t *testing.T) {
	tr := begin(t, twoCopies, 1, 0)
	tr.expect("STORED\r\nOK", set("before", "v"), "flush_all 5")
	due := time.Now().Add(5 * time.Second)
	tr.failOver(0)
	tr.pass(time.Until(due) + 100*time.Millisecond)
	tr.expect("END\r\nSTORED", "get before", set("after", "v"))
	tr.failOver(0)
	tr.expect("VALUE after 0 1\r\nv\r\nEND", "get before after")
}

func TestALeftoverThatOnlyTheBackupHasDoesNotComeBack(t *testing.T) {
	tr := begin(t, twoCopies, 1, 0)
	owner, _ := tr.members(0)
	var keys, sets, deletes []string
	for i := range 50 {
		key := fmt.Sprint("key", i)
		keys, sets, deletes = append(keys, key), append(sets, set(key, "old")), append(deletes, "delete "+key)
	}
	tr.say(sets...)
	tr.behindTheRelay(owner, strings.Join(deletes, "\r\n"))
	tr.Scale(2)
	tr.AwaitRest()
	tr.say(deletes...)
	tr.Scale(1)
	tr.AwaitRest()
	tr.failOver(0)
	tr.expect("END", "get "+strings.Join(keys, " "))
}

func TestAFloodOfLargeValuesOnlySlowsItsWriters(t *testing.T) {
	tr := begin(t, rig.Spec{Copies: 2, Memcached: []string{"-m", "256"}}, 1, 0)
	owner, backup := tr.members(0)
	end := tr.underLoad(history.Scenario{{Habit: history.OwnKeys, Clients: 16, ValueBytes: 900_000}})
	tr.pass(3 * time.Second)
	if seen := end(); seen.CheckPlanned(history.Excuses{}) != nil || strings.Contains(owner.Log(), "stream has ended") {
		t.Error(seen, seen.CheckPlanned(history.Excuses{}))
	}
	if now, _ := tr.members(0); now != owner || backup.Ended() {
		t.Error("the shard has failed over")
	}
}

func TestAnItemWithItsOwnCASValueIsNoSurvivorOfAFlush(t *testing.T) {
	tr := begin(t, twoCopies, 1, 0)
	if tr.say("flush_all", "ms lock 1 E5\r\nv") != "OK\r\nHD" {
		t.Skip("this memcached lacks the flag E")
	}
	tr.failOver(0)
	tr.expect("VALUE lock 0 1\r\nv\r\nEND", "get lock")
}

func TestAQuietDeleteThatMeetsAFailoverLeavesNoOldValueAndFreesNoLock(t *testing.T) {
	tr := begin(t, twoCopies, 1, 1)
	owner, backup := tr.members(0)
	tr.expect("STORED\r\nSTORED", set("page", "old"), set("lock", "first"))
	owner.Signal(syscall.SIGSTOP)
	conn, err := tr.Dial(t.Context())
	must.Succeed(t, err)
	defer conn.Close()
	_, err = io.WriteString(conn, "delete page noreply\r\ndelete lock noreply\r\n")
	must.Succeed(t, err)
	tr.pass(200 * time.Millisecond)

	router := tr.Fronts()[0]
	router.Signal(syscall.SIGSTOP)
	tr.Await("the backup takes over", func() bool { return backup.Report().Owner })
	tr.dial = backup.Dial
	tr.expect("STORED", set("lock", "second"))
	router.Signal(syscall.SIGCONT)
	tr.Await("the router deletes the page", func() bool { return tr.say("get page") == "END" })
	tr.dial = tr.Dial
	tr.expect("VALUE lock 0 6\r\nsecond\r\nEND", "get lock")
}
