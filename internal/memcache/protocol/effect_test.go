package protocol

import (
	"bytes"
	"encoding/binary"
	"testing"
)

func packetOf(opcode byte, cas uint64, extras, value string) string {
	h := header{requestMagic, opcode, 0, 1, byte(len(extras)), headerSize - 1: 0}
	h.setBodyLength(len(extras) + len("k") + len(value))
	h.setCAS(cas)
	return string(h) + extras + "k" + value
}

var (
	minute  = string(binary.BigEndian.AppendUint32(nil, 60))
	effects = map[string]Effect{
		"get": {}, "mg k v\r\n": {}, "incr k 1\r\n": {}, "gat 60": {Keep, true, 60, 0},
		"touch k -1 noreply\r\n": {Keep, true, -1, 0}, "mg k v T60\r\n": {Keep, true, 60, 0},
		"delete k\r\n": {Action: Delete}, "md k q\r\n": {Action: Delete},

		"set k 7 60 2\r\nT1\r\n":    {Set, true, 60, 2},
		"add k 7 0 2\r\nab\r\n":     {Add, true, 0, 2},
		"cas k 7 60 2 9\r\nab\r\n":  {Replace, true, 60, 2},
		"append k 7 60 2\r\nab\r\n": {Extend, false, 60, 2},
		"ms T1 2\r\nab\r\n":         {Set, true, 0, 2},
		"ms k 2 ME T60\r\nab\r\n":   {Add, true, 60, 2},
		"ms k 2 C9\r\nab\r\n":       {Replace, true, 0, 2},

		packetOf(0, 0, "", ""):                        {},
		packetOf(opSetQuiet, 0, "flag"+minute, "abc"): {Set, true, 60, 3},
		packetOf(opSet, 9, "flag"+minute, "abc"):      {Replace, true, 60, 3},
		packetOf(opPrepend, 0, "", "abc"):             {Extend, false, 0, 3},
		packetOf(opGatKey, 0, minute, ""):             {Keep, true, 60, 0},
		packetOf(opDelete, 0, "", ""):                 {Action: Delete},
	}
)

func TestEffects(t *testing.T) {
	for request, want := range effects {
		if got := new(Parser).EffectOf(request[0] == requestMagic, []byte(request)); got != want {
			t.Errorf("%q: got %+v, want %+v", request, got, want)
		}
	}
}

func FuzzEffect(f *testing.F) {
	for request := range effects {
		f.Add([]byte(request))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		if prefix, ok := ReadPodDump([]byte(PodDump(input) + "\r\n")); !ok || !bytes.Equal(prefix, input) {
			t.Errorf("a dump of the prefix %q is read as one of %q", input, prefix)
		}
		p := NewParser(nil)
		r := *p.Next(input, 0)
		if r.Kind != Read && r.Kind != Change {
			return
		}
		switch e := new(Parser).EffectOf(p.Binary(), r.Head); {
		case r.Kind == Read && e.Action != Keep, r.PlainSet && e.Action != Set, e.ValueBytes < 0,
			e.ValueBytes > 0 && int(e.ValueBytes) > r.Value:
			t.Errorf("%q has the effect %+v", r.Head, e)
		}
	})
}
