package transfer

import (
	"bytes"
	"errors"
	"testing"

	"github.com/example/memcached-operator/internal/memcache"
)

var someKey = memcache.Key{Text: []byte("key")}

func parseItem(reply []byte) (item, bool) {
	hit, ok := memcache.ParseHit(reply)
	return item{hit}, ok
}

func TestOnlyAnItemThatWasReadIsReadAgain(t *testing.T) {
	for reply, want := range map[string]string{
		"VA 5 f0 t-1 h1": "touch key 0 noreply\r\n", "VA 5 f0 t9 h1": "touch key 10 noreply\r\n", "VA 5 f0 t9 h0": "",
	} {
		it, _ := parseItem([]byte(reply))
		if got := string(it.appendReads(nil, someKey, 0, 2)); got != want+want {
			t.Errorf("%q gives %q", reply, got)
		}
	}
}

func TestWhatIsStored(t *testing.T) {
	const now, nothing = 1_800_000_000, ""
	for reply, want := range map[string]string{
		"VA 5 f0 t-1":          "ms key 5 q\r\n",
		"VA 0 f4294967295 t60": "ms key 0 F4294967295 T61 q\r\n",
		"VA 5 f0 t2000000000":  "ms key 5 T2147483647 q\r\n",
		"VA 5 f0 t-1 kXWZ":     "ms key 5 q\r\n",
		"VA 5 f0 t1":           "ms key 5 T2 q\r\n",
		"VA 5 f0 t2591999":     "ms key 5 T2592000 q\r\n",
		"VA 5 f0 t2592000":     "ms key 5 T1802592002 q\r\n",
		"VA 5 f0 t60 Z":        "ms key 5 T61 q\r\n",
		"VA 5 f0 t0":           nothing,
		"VA 5 f0 t4294967295":  nothing,
		"VA 5 f0 t60 X W":      nothing,
		"VA 0 f0 t60 Z":        nothing,
	} {
		it, ok := parseItem([]byte(reply))
		got := nothing
		if it.worthCopying() {
			got = string(it.appendStore(nil, someKey, now, true))
		}
		if !ok || got != want {
			t.Errorf("%q gives %q, %v; want %q", reply, got, ok, want)
		}
	}
}

func TestVersions(t *testing.T) {
	for version, tooOld := range map[string]bool{
		"1.5.22": true, "1.6.9": true, "1.6.18": true, "1.6.19": false, "1.6.45-rc1": false, "2.0.0": false, "fork": false,
	} {
		if err := (state{version: version}).checkVersion(); errors.Is(err, ErrUnsupported) != tooOld {
			t.Errorf("%s: %v", version, err)
		}
	}
}

func FuzzItems(f *testing.F) {
	f.Add([]byte("VA 5 f0 t60 kkey b"))
	f.Fuzz(func(t *testing.T, reply []byte) {
		if it, ok := parseItem(reply); ok && it.worthCopying() {
			if command := it.appendStore(nil, someKey, 0, true); bytes.Contains(command, []byte("-")) {
				t.Errorf("%q gives %q", reply, command)
			}
		}
	})
}
