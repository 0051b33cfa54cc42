package insight

import (
	"bytes"
	"cmp"
	"maps"
	"net/netip"
	"slices"
	"sync"
	"time"
	"unicode"

	"github.com/example/memcached-operator/internal/contract"
)

const (
	// A key with 1% of the requests is expected 40 times among topSamples.
	topSamples = 4096
	topWindow  = 10 * time.Second
	// topLasts bounds the work that any client can cause.
	topLasts = time.Second
)

// Request is a sampled one, or one key of a get.
type Request struct {
	At     time.Time
	Client netip.Addr
	Key    []byte
	// Bytes are those in both directions. The request stands for Weight of its like.
	Bytes, Weight int
}

// Top has a router's last samples. Its zero value has none, and it is safe for concurrent use.
type Top struct {
	mutex sync.Mutex
	// ring has its oldest at next, once it is full.
	ring   []Request
	next   int
	rows   []contract.TopRow
	rowsAt time.Time
}

// Add copies the key.
func (t *Top) Add(r Request) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if len(t.ring) < topSamples {
		t.ring = append(t.ring, Request{})
	}
	r.Key = append(t.ring[t.next].Key[:0], r.Key...)
	t.ring[t.next], t.next = r, (t.next+1)%topSamples
}

// Rows sums the recent samples. Callers share the result, and must not change it.
func (t *Top) Rows(now time.Time) []contract.TopRow {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if now.Sub(t.rowsAt) < topLasts {
		return t.rows
	}
	window := topWindow
	if len(t.ring) > 0 {
		window = min(window, now.Sub(t.ring[t.next%len(t.ring)].At))
	}
	recent := slices.DeleteFunc(slices.Clone(t.ring), func(r Request) bool { return now.Sub(r.At) > window })
	seconds := max(window, time.Second).Seconds()
	t.rowsAt, t.rows = now, slices.Concat(
		tabulate(contract.TopTotal, recent, seconds, func(*Request) string { return "" }),
		tabulate(contract.TopKey, recent, seconds, func(r *Request) string { return string(r.Key) }),
		tabulate(contract.TopPrefix, recent, seconds, func(r *Request) string { return string(prefixOf(r.Key)) }),
		tabulate(contract.TopClient, recent, seconds, func(r *Request) string { return r.Client.String() }))
	return t.rows
}

// tabulate sums the samples by name. It returns the rows with the most requests, and then those with the most bytes.
func tabulate(
	kind contract.TopKind, samples []Request, seconds float64, nameOf func(*Request) string,
) []contract.TopRow {
	type sent struct {
		row *contract.TopRow
		by  netip.Addr
	}
	byName, bySender := map[string]*contract.TopRow{}, map[sent]float64{}
	for i := range samples {
		r := &samples[i]
		name, rate := nameOf(r), float64(r.Weight)/seconds
		row := byName[name]
		if row == nil {
			row = &contract.TopRow{Kind: kind, Name: []byte(name)}
			byName[name] = row
		}
		row.Requests, row.Bytes = row.Requests+rate, row.Bytes+rate*float64(r.Bytes)
		from := sent{row, r.Client}
		if bySender[from] += rate; bySender[from] > row.SenderRequests {
			row.Sender, row.SenderRequests = r.Client, bySender[from]
		}
	}
	all := slices.SortedFunc(maps.Values(byName), func(a, b *contract.TopRow) int {
		return cmp.Compare(b.Requests, a.Requests)
	})
	rest := all[min(contract.TopRows, len(all)):]
	slices.SortFunc(rest, func(a, b *contract.TopRow) int { return cmp.Compare(b.Bytes, a.Bytes) })
	rows := make([]contract.TopRow, min(2*contract.TopRows, len(all)))
	for i := range rows {
		rows[i] = *all[i]
	}
	return rows
}

// prefixOf is a key up to its first colon after a letter, as in user: or Django's :1:views. A key with no such colon
// goes by any other usual separator.
func prefixOf(key []byte) []byte {
	letter := max(bytes.IndexFunc(key, unicode.IsLetter), 0)
	for _, separators := range []string{":", "/|.-_"} {
		if at := bytes.IndexAny(key[letter:], separators); at >= 0 {
			return key[:letter+at+1]
		}
	}
	return nil
}
