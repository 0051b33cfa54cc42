package memcache

import (
	"encoding/base64"
	"fmt"
	"strconv"
)

// MaxKeyBytes is memcached's limit, also on a key in base64.
const MaxKeyBytes = 250

// Key is a key as a meta command spells it.
type Key struct {
	Text   []byte
	Base64 bool
}

// Spell returns false for a key that no meta command can name, such as one of the binary protocol's that needs base64,
// and is too long in it.
func Spell(raw []byte) (Key, bool) {
	for _, c := range raw {
		if c <= ' ' && (c == ' ' || c == '\n' || c == '\r' || c == 0) {
			return Encode(raw)
		}
	}
	return Key{Text: raw}, len(raw) > 0 && len(raw) <= MaxKeyBytes
}

// Encode is Spell in base64, whether the key needs that or not.
func Encode(raw []byte) (Key, bool) {
	k := Key{Text: base64.StdEncoding.AppendEncode(nil, raw), Base64: true}
	return k, len(raw) > 0 && len(k.Text) <= MaxKeyBytes
}

// CanName reports whether a key fits a command.
func CanName(key string) bool {
	_, ok := Spell([]byte(key))
	return ok
}

// AppendCommand appends a command that takes the key and then only flags.
func (k Key) AppendCommand(buffer []byte, name, flags string) []byte {
	return append(k.appendFlag(append(append(buffer, name...), k.Text...)), flags...)
}

// AppendSet appends the start of an ms, up to its own flags.
func (k Key) AppendSet(buffer []byte, size uint64) []byte {
	buffer = append(append(append(buffer, "ms "...), k.Text...), ' ')
	return k.appendFlag(strconv.AppendUint(buffer, size, 10))
}

func (k Key) appendFlag(buffer []byte) []byte {
	if k.Base64 {
		return append(buffer, " b"...)
	}
	return buffer
}

// Token is that of a stale item, which a read has Won. Until it is returned, no client is told to refresh the item.
type Token struct {
	Key Key
	CAS uint64
}

// ReturnTokens marks the items stale again, which frees their tokens. It spares a value that was stored since.
func (c *Conn) ReturnTokens(tokens []Token) error {
	if len(tokens) == 0 {
		return nil
	}
	var requests []byte
	for _, t := range tokens {
		requests = t.Key.AppendCommand(requests, "md ", fmt.Sprintf(" I C%d\r\n", t.CAS))
	}
	_, err := c.change(requests, len(tokens))
	return err
}
