package transfer

import (
	"bytes"
	"errors"
	"strings"
	"testing"
)

func TestListedKeys(t *testing.T) {
	long := strings.Repeat("k", 250)
	for listed, want := range map[string]string{
		"plain":                    "mg plain",
		"a%3Ab%25":                 "mg a:b%",
		"two%20words":              "mg dHdvIHdvcmRz b",
		"a%0D%0Ab":                 "mg YQ0KYg== b",
		long:                       "mg " + long,
		long + "k":                 "",
		strings.Repeat("k%20", 94): "",
		"":                         "",
		"%":                        "",
	} {
		got := ""
		e, ok := parseEntry([]byte("key="+listed+" exp=-1 la=1800000000 cas=7 fetch=yes cls=12 size=1000 flags=0"), nil)
		if k, named := spell(e.key); ok && named {
			got = string(k.appendCommand(nil, "mg ", ""))
			if e.lastAccess != 1800000000 || !e.fetched || e.class != 12 || e.size != 1000 {
				t.Errorf("%q is read as %+v", listed, e)
			}
		}
		if got != want {
			t.Errorf("%q is read with %q; want %q", listed, got, want)
		}
	}
}

func TestOnlyAnItemThatWasReadIsReadAgain(t *testing.T) {
	for reply, want := range map[string]string{
		"VA 5 f0 t-1 h1": "touch key 0 noreply\r\n", "VA 5 f0 t9 h1": "touch key 10 noreply\r\n", "VA 5 f0 t9 h0": "",
	} {
		it, _ := parseItem([]byte(reply))
		if got := string(it.appendReads(nil, key{text: []byte("key")}, 0, 2)); got != want+want {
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
			got = string(it.appendStore(nil, key{text: []byte("key")}, now))
		}
		if !ok || got != want {
			t.Errorf("%q gives %q, %v; want %q", reply, got, ok, want)
		}
	}
	for _, reply := range []string{"", "ERROR", "VA 5", "VA 5 f0", "VA 5 t60", "VA -1 f0 t60", "VA 9999999999 f0 t60"} {
		if _, ok := parseItem([]byte(reply)); ok {
			t.Errorf("%q passes for an item", reply)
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

// No key, however it was stored, may become more than one word of a command.
func FuzzKeys(f *testing.F) {
	f.Add([]byte("key=a%0D%0Aflush_all exp=-1 la=1 cas=1 fetch=no cls=1 size=70"))
	f.Fuzz(func(t *testing.T, input []byte) {
		listed, _ := parseEntry(input, nil)
		for _, raw := range [][]byte{input, listed.key} {
			k, ok := spell(raw)
			if ok && (len(k.text) == 0 || len(k.text) > maxKeyBytes || bytes.ContainsAny(k.text, " \r\n\x00")) {
				t.Errorf("%q is spelled %q", input, k.text)
			}
		}
	})
}

func FuzzItems(f *testing.F) {
	f.Add([]byte("VA 5 f0 t60 kkey b"))
	f.Fuzz(func(t *testing.T, reply []byte) {
		if it, ok := parseItem(reply); ok && it.worthCopying() {
			if command := it.appendStore(nil, key{text: []byte("key")}, 0); bytes.Contains(command, []byte("-")) {
				t.Errorf("%q gives %q", reply, command)
			}
		}
	})
}
