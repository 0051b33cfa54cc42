package router

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/example/memcached-operator/internal/agent/relay"
	"github.com/example/memcached-operator/internal/contract"
)

func request(random *rand.Rand, client int) string {
	key := func() string { return fmt.Sprint(client, ":", random.IntN(6)) }
	end := [...]string{"\r\n", " noreply\r\n"}[random.IntN(2)]
	switch random.IntN(10) {
	case 0, 1:
		size := [...]int{0, 5, 5, 5, 3000, 40_000, 300_000}[random.IntN(7)]
		return fmt.Sprintf("set %s 0 0 %d%s%s\r\n", key(), size, end, strings.Repeat(fmt.Sprint(random.IntN(10)), size))
	case 2:
		return fmt.Sprintf("append %s 0 0 1%s%d\r\n", key(), end, random.IntN(10))
	case 3:
		return "delete " + key() + end
	case 4, 5:
		return "mg " + key() + " v\r\n"
	case 6:
		return "mn\r\n"
	}
	words := []string{[...]string{"get", "get", "gat 0"}[random.IntN(3)]}
	for range 1 + random.IntN(1<<random.IntN(5)) {
		words = append(words, key())
	}
	return strings.Join(words, " ") + "\r\n"
}

// disturb does what is planned, and so must go unnoticed.
func (w *world) disturb(random *rand.Rand, readers map[*pod]*relay.ChangeReader) {
	shard := random.IntN(len(w.pods))
	switch p := w.pods[shard]; random.IntN(8) {
	case 0:
		p.Hold()
	case 1:
		if pace := (relay.Pace{Work: random.IntN(3000), Wait: 5 * time.Millisecond}); readers[p] == nil {
			w.Await(func() { readers[p], _ = p.Follow(w.Context(), pace, nil) })
		} else {
			_, _ = w.take(readers[p], pace)
		}
	case 2:
		if w.core.own == nil {
			state := stateOf(shard, w.core.layout)
			state.Layout.Since = random.Int64()
			p.Own(state)
		} else if !w.handedOver {
			w.pods[0].Hold()
			w.Await(func() { _ = w.pods[0].Settle(w.Context()) })
			w.handOver()
		}
	default:
		p.Resume()
	}
}

// Whatever the pace of clients and moves, each gets what one memcached would give it.
func FuzzClientsGetTheRepliesOfOneMemcached(f *testing.F) {
	for seed := range uint64(20) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, seed uint64) {
		random := rand.New(rand.NewPCG(seed, 0))
		var w *world
		if seed%2 == 0 {
			w = alone(t, contract.Clients{})
		} else {
			w = routed(t, 3)
		}
		w.router.replies.limit = 4 << 20 << random.IntN(4)
		model, readers := items{}, map[*pod]*relay.ChangeReader{}
		var want [4]bytes.Buffer
		for range want {
			w.connect()
		}
		for range 150 {
			i := random.IntN(len(want))
			c := w.clients[i]
			for range random.IntN(1 << random.IntN(4)) {
				next := []byte(request(random, i))
				reply, _ := model.carryOut(next)
				want[i].WriteString(reply)
				c.out = append(c.out, next...)
			}
			c.reads = [...]int{0, 20_000, math.MaxInt}[random.IntN(3)]
			if random.IntN(3) == 0 {
				w.disturb(random, readers)
			}
			w.Loop.Now = w.Loop.Now.Add(time.Duration(random.IntN(3)) * time.Millisecond)
			for range random.IntN(4) {
				w.Turn()
			}
		}
		for _, p := range w.pods {
			if p.Resume(); readers[p] != nil {
				readers[p].Close()
			}
		}
		for _, c := range w.clients {
			c.reads = math.MaxInt
		}
		w.Advance(stallPatience / 2)
		for i, c := range w.clients {
			c.expect(want[i].String())
		}
		w.expectAtRest()
	})
}
