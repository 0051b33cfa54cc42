package memcache

import (
	"bytes"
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
		if k, named := Spell(e.Key); ok && named {
			got = string(k.AppendCommand(nil, "mg ", ""))
			if e.LastAccess != 1800000000 || !e.Fetched || e.Class != 12 || e.Size != 1000 {
				t.Errorf("%q is read as %+v", listed, e)
			}
		}
		if got != want {
			t.Errorf("%q is read with %q; want %q", listed, got, want)
		}
	}
}

// No key, however it was stored, may become more than one word of a command.
func FuzzKeys(f *testing.F) {
	f.Add([]byte("key=a%0D%0Aflush_all exp=-1 la=1 cas=1 fetch=no cls=1 size=70"))
	f.Fuzz(func(t *testing.T, input []byte) {
		listed, _ := parseEntry(input, nil)
		for _, raw := range [][]byte{input, listed.Key} {
			k, ok := Spell(raw)
			if ok && (len(k.Text) == 0 || len(k.Text) > MaxKeyBytes || bytes.ContainsAny(k.Text, " \r\n\x00")) {
				t.Errorf("%q is spelled %q", input, k.Text)
			}
		}
	})
}

func TestWhatIsNoHit(t *testing.T) {
	for _, reply := range []string{"", "ERROR", "VA 5", "VA 5 f0", "VA 5 t60", "VA -1 f0 t60", "VA 9999999999 f0 t60"} {
		if _, ok := ParseHit([]byte(reply)); ok {
			t.Errorf("%q passes for an item", reply)
		}
	}
}
