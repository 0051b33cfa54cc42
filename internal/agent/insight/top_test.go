package insight

import (
	"math"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/example/memcached-operator/internal/contract"
)

func TestTopFindsOneKeyInAHundredAmongAMillionAndItsSender(t *testing.T) {
	const perSecond, perGet = 100_000, 20
	var (
		top           Top
		picker        Picker
		picks         int
		now           = time.Unix(1e9, 0)
		crowd, sender = netip.MustParseAddr("10.0.0.1"), netip.MustParseAddr("10.0.0.2")
	)
	for get := range 12 * perSecond / perGet {
		now = now.Add(time.Second * perGet / perSecond)
		picker.Pick(now, perGet, func(index, weight int) {
			key := []byte("user:" + strconv.Itoa(rand.N(1_000_000)))
			r := Request{At: now, Client: crowd, Key: key, Bytes: 10, Weight: weight}
			switch (get*perGet + index) % 100 {
			case 0:
				r.Client, r.Key = sender, []byte("cart:7")
			case 1:
				r.Key, r.Bytes = []byte("page:"+strconv.Itoa(get)), 100_000
			}
			picks++
			top.Add(r)
		})
	}
	if picks > 15*picksPerSecond {
		t.Errorf("%d requests were picked in 12 s", picks)
	}
	rows := top.Rows(now)
	first := func(kind contract.TopKind) int {
		return slices.IndexFunc(rows, func(r contract.TopRow) bool { return r.Kind == kind })
	}
	if total := rows[first(contract.TopTotal)]; math.Abs(total.Requests/perSecond-1) > 0.1 {
		t.Errorf("the total is %+v", total)
	}
	if key := rows[first(contract.TopKey)]; string(key.Name) != "cart:7" || key.Sender != sender ||
		key.Requests < 0.002*perSecond || key.Requests > 0.02*perSecond {
		t.Errorf("the top key is %s: %+v", key.Name, key)
	}
	if largest := rows[first(contract.TopKey)+contract.TopRows]; string(largest.Name[:5]) != "page:" {
		t.Errorf("the next by bytes is %s", largest.Name)
	}
	if prefix := rows[first(contract.TopPrefix)]; string(prefix.Name) != "user:" {
		t.Errorf("the top prefix is %s", prefix.Name)
	}
	if rows := top.Rows(now.Add(time.Minute)); len(rows) > 0 {
		t.Errorf("a minute later, there are %d rows", len(rows))
	}
}

func TestPrefixes(t *testing.T) {
	for key, want := range map[string]string{
		"user:7:name": "user:", "my-app:user:7": "my-app:", ":1:views.cache_page": ":1:views.", "memc.sess.key.a": "memc.",
		"key-7": "key-", "12:34": "12:", "0f3a9c": "", "\xff\x00": "", "": "",
	} {
		if got := prefixOf([]byte(key)); string(got) != want {
			t.Errorf("the prefix of %q is %q, want %q", key, got, want)
		}
	}
}
