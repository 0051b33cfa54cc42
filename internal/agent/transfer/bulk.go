package transfer

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/example/memcached-operator/internal/memcache"
)

const (
	// A page of keys is copied in one go, and these keep that short.
	pageKeys       = 1000
	pageValueBytes = 4 << 20
	// pagesAhead lets memcached's crawler, which holds a lock while it waits to write, run ahead of the copy.
	pagesAhead = 32
	// turnInterval is the longest that Bulk.Between has to wait for a page.
	turnInterval = 10 * time.Millisecond

	// sampleSize is enough items to choose tiers by. What fits a smaller successor is counted in full.
	sampleSize = 100_000
)

// ErrOutOfTime means that the successor has only a part of the items, the hottest among them.
var ErrOutOfTime = errors.New("time ran out, so the successor has only a part of the items, the hottest first")

// Bulk steers CopyAll.
type Bulk struct {
	// Memory is the successor's limit for items, in bytes, or 0 if that is not known.
	Memory int64
	// AskRoom, if set, stands in for that where the targets have items of their own. It returns the share that fits.
	AskRoom func(Need) (share float64, err error)
	// Idle is as of when the copy began.
	Idle IdleTimes
	// Deadline may change at any time. The hottest items may take Overtime more.
	Deadline func() time.Time
	Overtime time.Duration
	// Between is called often, and may call CopyKeys and DeleteKeys.
	Between func() error
}

// bulkCopy is one run of CopyAll.
type bulkCopy struct {
	*Source
	Bulk
	classes slabs
	// items counts those of each level.
	items [levels]int64
	// index is nil unless it holds every key.
	index *index
}

// CopyAll copies the items into an empty server, so that the hottest are the last to be evicted there. If not all fit
// its memory or the time, those are the first to be kept. It never holds a whole value, and of keys only so many:
// a server with more is listed again for each tier.
func (s *Source) CopyAll(ctx context.Context, bulk Bulk) error {
	classes, err := readSlabs(s.conn)
	if err != nil {
		return err
	}
	b := &bulkCopy{Source: s, Bulk: bulk, classes: classes}
	counted, err := b.survey(ctx)
	if err != nil {
		return err
	}
	cuts := []float64{5. / 6, 4. / 6, 3. / 6, 1. / hottestShare}
	if b.index == nil {
		cuts = cuts[3:] // a listing takes as long as the copy of small items
	}
	room, err := b.roomFor(counted.through(levels - 1))
	if err != nil {
		return err
	}
	p := counted.plan(room, cuts...)
	s.dropped = counted.leftOut(p.all, &b.items)
	if p.first == nil {
		return b.copyTiers(ctx, p.rest)
	}
	return b.follow(ctx, p)
}

// follow carries out a plan that has a first tier, by whose time it judges the rest.
func (b *bulkCopy) follow(ctx context.Context, p plan) error {
	began := time.Now()
	if err := b.copyTier(ctx, *p.first, b.Overtime); err != nil {
		return err
	}
	whole := firstShare * time.Since(began)
	for _, t := range b.targets {
		t.copied = 0 // the first tier comes again
	}
	tiers, hurry := p.rest, !b.hasTime(whole)
	if hurry {
		tiers = p.hurried(b.index == nil)
	}
	err := b.copyTiers(ctx, tiers)
	if !errors.Is(err, ErrOutOfTime) && (err != nil || !hurry) {
		return err
	}

	// The hottest items did not come last, so they are next in line for eviction until they are stored again.
	hottest := *p.first
	if b.hasTime(whole / hottestShare) {
		hottest = p.rest[len(p.rest)-1]
	}
	again := b.walk(ctx, hottest.reads, b.Overtime, func(item ranked) (wanted, more bool) {
		return hottest.admit(item.level, item.bytes), true
	})
	if errors.Is(again, ErrOutOfTime) { // which leaves no item behind
		return err
	}
	return cmp.Or(again, err)
}

func (b *bulkCopy) hasTime(estimate time.Duration) bool {
	const margin = 2
	return time.Until(b.Deadline()) >= margin*estimate
}

func (b *bulkCopy) copyTiers(ctx context.Context, tiers []tier) error {
	for _, t := range tiers {
		overtime := time.Duration(0)
		if t.hottest == 0 && t.reads > 1 {
			overtime = b.Overtime
		}
		if err := b.copyTier(ctx, t, overtime); err != nil {
			return err
		}
	}
	return nil
}

func (b *bulkCopy) roomFor(bytes int64) (int64, error) {
	if b.AskRoom == nil {
		return b.room(), nil
	}
	share, err := b.AskRoom(Need{Bytes: bytes / int64(len(b.targets)), Classes: int64(len(b.classes))})
	if share >= 1 {
		return unlimited, err
	}
	return int64(share * float64(bytes)), err
}

// room allows for the last page of each slab class being half empty.
func (b *bulkCopy) room() int64 {
	if b.Memory == 0 || b.Memory >= b.began.memory {
		return unlimited
	}
	return max(b.Memory-int64(len(b.classes))*memcache.PageBytes/2, b.Memory/2)
}

// list gives each item with its level.
func (b *bulkCopy) list(ctx context.Context, visit func(ranked) bool) error {
	if b.index != nil {
		b.index.each(func(item ranked) bool { return ctx.Err() == nil && visit(item) })
		return nil
	}
	return b.server.List(ctx, func(e memcache.Entry) bool {
		return b.targetOf(e.Key) < 0 || visit(rank(e, b.began, b.classes, b.Idle))
	})
}

// survey counts the items by level, and makes the index. Of a server with too many keys for that it takes a sample, if
// that will do or time is short.
func (b *bulkCopy) survey(ctx context.Context) (*census, error) {
	var counted census
	var items int64
	expected := int64(b.share * float64(b.began.items))
	keys, complete := &index{}, true
	stopAt := time.Now().Add((time.Until(b.Deadline()) + b.Overtime) / 3)
	err := b.walk(ctx, 0, b.Overtime, func(item ranked) (wanted, more bool) {
		counted[item.level] += item.bytes
		b.items[item.level]++
		items++
		if keys != nil && !keys.add(item) {
			keys = nil
		}
		if items%sampleSize == 0 {
			if keys != nil && keys.bytes()*expected/items > maxIndexBytes {
				keys = nil
			}
			complete = (keys != nil || b.room() != unlimited) && time.Now().Before(stopAt)
		}
		return false, complete
	})
	if complete {
		b.index = keys
		return &counted, err
	}
	scale := max(1, float64(expected)/float64(items))
	for level, bytes := range counted {
		counted[level], b.items[level] = int64(float64(bytes)*scale), int64(float64(b.items[level])*scale)
	}
	return &counted, err
}

func (b *bulkCopy) copyTier(ctx context.Context, t tier, overtime time.Duration) error {
	return b.walk(ctx, t.reads, overtime, func(item ranked) (wanted, more bool) {
		if wanted = t.admit(item.level, item.bytes); wanted {
			b.targets[b.targetOf(item.key)].copied++
		}
		return wanted, true
	})
}

// walk lists the server, and copies the items that choose wants. That runs beside the copy, and has ended on return.
func (b *bulkCopy) walk(
	ctx context.Context, reads int, overtime time.Duration, choose func(ranked) (wanted, more bool),
) error {
	ctx, cancel := context.WithCancel(ctx)
	pages := make(chan [][]byte, pagesAhead)
	var listErr error
	go func() {
		defer close(pages)
		listErr = b.listPages(ctx, choose, pages)
	}()
	defer func() {
		cancel()
		for range pages {
			continue
		}
	}()

	for turns := time.Tick(turnInterval); time.Now().Before(b.Deadline().Add(overtime)); {
		select {
		case page, more := <-pages:
			if !more {
				return listErr
			}
			if err := b.copyItems(page, reads); err != nil {
				return err
			}
		case <-turns:
		}
		if err := b.Between(); err != nil {
			return err
		}
	}
	return ErrOutOfTime
}

func (b *bulkCopy) listPages(
	ctx context.Context, choose func(ranked) (wanted, more bool), pages chan<- [][]byte,
) error {
	var page [][]byte
	var valueBytes int64
	err := b.list(ctx, func(item ranked) bool {
		wanted, more := choose(item)
		if wanted {
			page, valueBytes = append(page, bytes.Clone(item.key)), valueBytes+item.bytes
		}
		if len(page) == pageKeys || valueBytes >= pageValueBytes {
			pages <- page
			page, valueBytes = make([][]byte, 0, len(page)), 0
		}
		return more
	})
	pages <- page
	return err
}
