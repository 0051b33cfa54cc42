package protocol

import (
	"slices"
	"testing"
)

var invalidations = map[string]string{
	"delete a noreply\r\n":         "md a q\r\n",
	" delete a 0 noreply\n":        "md a q\r\n",
	"set a 0 0 1 noreply\r\n":      "md a q\r\n",
	"replace a 0 0 1 noreply\r\n":  "md a q\r\n",
	"append a 0 0 1 noreply\r\n":   "md a q\r\n",
	"prepend a 0 0 1 noreply\r\n":  "md a q\r\n",
	"cas a 0 0 1 1007 noreply\r\n": "md a C7 q\r\n",
	"ms YQ== 1 T5 b q\r\n":         "md YQ== b q\r\n",
	"ms a 1 C1007 q\r\n":           "md a C7 q\r\n",
	"ms a 1 C1007 I q\r\n":         "md a q\r\n",
	"md a I T30 q\r\n":             "md a q\r\n",
	"md lock q C1007\r\n":          "md lock C7 q\r\n",
	"flush_all noreply\r\n":        "flush_all noreply\r\n",
	"add a 0 0 1 noreply\r\n":      "",
	"ms a 1 ME q\r\n":              "",
	"incr a 1 noreply\r\n":         "",
	"decr a 1 noreply\r\n":         "",
	"ma a q\r\n":                   "",
	"touch a 1 noreply\r\n":        "",
	"mg a T1 q\r\n":                "",
	"gat 1 noreply\r\n":            "",
	"delete a\r\n":                 "md a q\r\n",
	"delete noreply\r\n":           "md noreply q\r\n",
	"set a 0 0 1\r\n":              "md a q\r\n",
	"md a\r\n":                     "md a q\r\n",
	"flush_all\r\n":                "",
	"delete \n":                    "",
	"md \r\n":                      "",
	"cas a 0 0 1\r\n":              "",
	"get noreply\r\n":              "",

	packet(opSetQuiet, "flagtime", "a", "v", 1007): packet(opDeleteQuiet, "", "a", "", 7),
	packet(opAppendQuiet, "", "a", "v", 0):         packet(opDeleteQuiet, "", "a", "", 0),
	packet(opDeleteQuiet, "", "a", "", 0):          packet(opDeleteQuiet, "", "a", "", 0),
	packet(opFlushQuiet, "", "", "", 0):            packet(opFlushQuiet, "", "", "", 0),
	packet(opSet, "flagtime", "a", "v", 0):         packet(opDeleteQuiet, "", "a", "", 0),
	packet(0x12, "flagtime", "a", "v", 0):          "", // a quiet add
}

func TestInvalidations(t *testing.T) {
	for input, want := range invalidations {
		parser := NewParser(nil)
		parser.Next([]byte(input), 1000)
		if got := parser.Invalidation(); string(got) != want || (got == nil) != (want == "") {
			t.Errorf("%q becomes %q, want %q", input, got, want)
		}
	}
}

func FuzzAnInvalidationIsOneRequestForTheSameKey(f *testing.F) {
	for input := range invalidations {
		f.Add([]byte(input))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		parser := NewParser(nil)
		request := parser.Next(input, 1000)
		keys := keysOf(request)
		head := parser.Invalidation()
		if head == nil {
			return
		}
		again := NewParser(nil).Next(head, 0)
		if again.Kind != request.Kind || again.Size != len(head) || again.Value != 0 || !slices.Equal(keysOf(again), keys) {
			t.Errorf("%q, for the keys %q, becomes %q", input, keys, head)
		}
	})
}
