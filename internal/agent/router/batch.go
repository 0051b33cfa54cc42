package router

import (
	"runtime"
	"slices"

	"github.com/example/memcached-operator/internal/agent/ownership/holdings"
)

// maxItems bounds a batch. A get with more keys takes several.
const maxItems = 256

type itemKind uint8

const (
	// oneKey is a request for the shard of its key.
	oneKey itemKind = iota
	// getKey is one key of a get: its head is the command, and its value the key.
	getKey
	// getEnd follows those. Its head is the last line of the reply.
	getEnd
	// ownReply has that as its head.
	ownReply
)

// item is something that the client is owed a reply for.
type item struct {
	kind          itemKind
	change, quiet bool
	// standIn means that its value is filler, which only a shard with no larger limit is sure to refuse.
	standIn bool
	// echo is a flag that the router adds to the reply.
	echo        []byte
	hash        holdings.Hash
	head, value []byte
	// call is nil if no link was known to hold its key.
	call *call
}

// batch is the requests of one session that are under way. An idle session has none.
type batch struct {
	inbox
	items []item
	// heads holds those that are not in the session's input.
	heads []byte
	// calls are in use up to used. The rest are kept for their buffers.
	calls []*call
	used  int
	// spare is for the calls that are made one at a time.
	spare inbox
	// out is the replies that are yet to be written.
	out []byte
}

func newBatch(r *Router) *batch {
	b := &batch{}
	for _, in := range []*inbox{&b.inbox, &b.spare} {
		in.router, in.wake = r, make(chan struct{}, 1)
	}
	b.arena = make([]byte, 0, smallArena)
	return b
}

func (b *batch) keep(head []byte) []byte {
	start := len(b.heads)
	b.heads = append(b.heads, head...)
	return b.heads[start:]
}

func (b *batch) newCall(l *link, head []byte) *call {
	if b.used == len(b.calls) {
		b.calls = append(b.calls, &call{batch: &b.inbox})
	}
	c := b.calls[b.used]
	b.used++
	c.link, c.head = l, append(c.head, head...)
	return c
}

// send gives each item the link that holds its key. A get's keys for one shard share a call.
func (b *batch) send(r *Router, slot slot) {
	t, getBegan := r.table.Load(), 0
	for i := range b.items {
		it := &b.items[i]
		var l *link
		if it.kind == oneKey || it.kind == getKey {
			l, _ = r.find(t, it.hash, slot)
		}
		switch {
		case l == nil || it.standIn:
		case it.kind == oneKey:
			it.call = b.newCall(l, it.head)
			it.call.value = it.value
		default:
			parts := b.calls[getBegan:b.used]
			if at := slices.IndexFunc(parts, func(c *call) bool { return c.link == l }); at >= 0 {
				it.call = parts[at]
			} else {
				it.call = b.newCall(l, it.head)
				it.call.value = lineBreak
			}
			it.call.head = append(append(it.call.head, ' '), it.value...)
		}
		if it.kind != getKey {
			getBegan = b.used
		}
	}

	b.pending = b.used
	r.order.Lock()
	for _, c := range b.calls[:b.used] {
		c.link.send(c)
	}
	r.order.Unlock()
	runtime.Gosched() // so that the sessions which have input too can share the writes
	for _, c := range b.calls[:b.used] {
		c.link.push()
	}
}

var lineBreak = []byte("\r\n")

// empty reports whether the batch is small enough to be kept for another.
func (b *batch) empty() (reusable bool) {
	b.settle(b.calls[:b.used])
	b.spare.settle(nil)
	size := cap(b.heads) + cap(b.out)
	for _, c := range b.calls {
		size += cap(c.head) + 32*cap(c.chunks)
	}
	clear(b.items)
	b.items, b.heads, b.used = b.items[:0], b.heads[:0], 0
	return size <= streamBytes
}
