package transfer

import (
	"bufio"
	"sync"
	"time"
)

const (
	// maxLag is for how long a Backlog keeps a round. An item's lifetime grows by as much.
	maxLag       = 20 * time.Millisecond
	maxKeptBytes = 64 << 10
	// restTime without an exchange ends a succession of rounds. So the rounds of an idle shard all reach memcached.
	restTime = 2 * maxLag
)

// Backlog stands before a backup's Sink. It keeps small rounds that come in quick succession, so that they share one
// exchange with memcached, for which no client waits. They are as safe here as there, since a backup's run ends with
// either program. The contents are whole only after Resume.
type Backlog struct {
	mutex   sync.Mutex
	sink    *Sink
	out     *bufio.Writer
	failure error

	// kept are the rounds that have been confirmed, and that memcached may lack.
	kept []byte
	// present is the round that is arriving, unless that is too large, and is passing.
	present  []byte
	passing  bool
	syncedAt time.Time
}

// Resume has a new Sink carry out what the last may not have. A round only sets states, and so can be done twice.
func (b *Backlog) Resume(sink *Sink) error {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.sink, b.out, b.failure = sink, bufio.NewWriterSize(sink, 16<<10), nil
	b.present, b.passing = nil, false
	return b.sync(nil)
}

// Write takes a part of a round. One with a store that can fail halfway is never kept, since its receipt must tell.
func (b *Backlog) Write(commands []byte) (int, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if !b.passing && len(b.present)+len(commands) < leastChunkBytes {
		b.present = append(b.present, commands...)
		return len(commands), nil
	}
	b.catchUp()
	if b.failure != nil {
		return 0, b.failure
	}
	_, _ = b.out.Write(b.present) // a failure shows at the next write
	b.present, b.passing = b.present[:0], true
	return b.out.Write(commands)
}

// EndRound returns once the round may be confirmed. If it is urgent, memcached has then carried out every round.
func (b *Backlog) EndRound(urgent bool) error {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	round, passed := b.present, b.passing
	b.present, b.passing = b.present[:0], false
	if urgent || passed || b.failure != nil || len(b.kept) >= maxKeptBytes || time.Since(b.syncedAt) >= restTime {
		return b.sync(round)
	}
	if len(b.kept) == 0 && len(round) > 0 {
		time.AfterFunc(maxLag, b.CatchUp)
	}
	b.kept = append(b.kept, round...)
	return nil
}

// CatchUp passes on the rounds that are kept. A failure shows at the end of the next, and leaves them for Resume.
func (b *Backlog) CatchUp() {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.catchUp()
}

func (b *Backlog) catchUp() {
	if len(b.kept) > 0 {
		_ = b.sync(nil)
		b.sink.Refused() // memcached has deleted such a small item, so the next round is not to answer for it
	}
}

// sync never tries a Sink twice, since a late answer would pass for the next.
func (b *Backlog) sync(round []byte) error {
	if b.failure == nil {
		_, _ = b.out.Write(b.kept)
		_, _ = b.out.Write(round)
		b.failure = b.sink.syncAfter(b.out)
	}
	if b.failure == nil {
		b.kept, b.syncedAt = b.kept[:0], time.Now()
	}
	return b.failure
}
