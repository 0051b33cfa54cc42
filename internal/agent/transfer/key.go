package transfer

import (
	"encoding/base64"
	"fmt"
)

const maxKeyBytes = 250

// key is a key as a meta command spells it.
type key struct {
	text   []byte
	base64 bool
	// to is where its item goes.
	to *target
}

// spell returns false for a key that no meta command can name: one of the binary protocol's that needs base64,
// and is too long in it. Such a key is never copied, so it never needs deleting either.
func spell(raw []byte) (key, bool) {
	k := key{text: raw}
	for _, c := range raw {
		if c <= ' ' && (c == ' ' || c == '\n' || c == '\r' || c == 0) {
			k = encoded(raw)
			break
		}
	}
	return k, len(raw) > 0 && len(k.text) <= maxKeyBytes
}

func encoded(raw []byte) key {
	return key{text: base64.StdEncoding.AppendEncode(nil, raw), base64: true}
}

// appendCommand appends a command that takes the key and then only flags.
func (k key) appendCommand(buffer []byte, name, flags string) []byte {
	buffer = append(append(buffer, name...), k.text...)
	if k.base64 {
		buffer = append(buffer, " b"...)
	}
	return append(buffer, flags...)
}

// returnToken is the command that undoes a read which has won a stale item's token, and after which no client would be
// told to refresh it. Marking it stale again frees the token. The CAS condition spares a value that was stored since.
func (k key) returnToken(cas uint64) string {
	return string(k.appendCommand(nil, "md ", fmt.Sprint(" I C", cas)))
}

// Spell gives a key as a meta command names it, and the flag that must then follow, if any. ok is as for spell.
func Spell(raw string) (text, flag string, ok bool) {
	k, ok := spell([]byte(raw))
	if k.base64 {
		flag = " b"
	}
	return string(k.text), flag, ok
}
