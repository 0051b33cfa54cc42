package memcache

import (
	"bytes"
	"fmt"
	"strings"
)

// text is the text protocol with its meta commands.
type text struct{}

func (text) login(l Login) []byte {
	return fmt.Appendf(nil, "set login 0 0 %d\r\n%s %s\r\n", len(l.Username)+1+len(l.Password), l.Username, l.Password)
}

func (text) stats(group string) []byte { return []byte(strings.TrimSpace("stats "+group) + "\r\n") }

func (text) flush(seconds uint32) []byte { return fmt.Appendf(nil, "flush_all %d\r\n", seconds) }

// peek leaves the item's place in the LRU as it is.
func (text) peek(key string) []byte {
	k, _ := Spell([]byte(key))
	return k.AppendCommand(nil, "mg ", " f t v u c\r\n")
}

func (text) add(item Item) []byte {
	k, _ := Spell([]byte(item.Key))
	return fmt.Appendf(k.AppendSet(nil, uint64(len(item.Value))), " ME c F%d T%d\r\n%s\r\n",
		item.Flags, item.Expiry, item.Value)
}

func (text) remove(key string, cas uint64) []byte {
	k, _ := Spell([]byte(key))
	if cas == 0 {
		return k.AppendCommand(nil, "md ", "\r\n")
	}
	return k.AppendCommand(nil, "md ", fmt.Sprintf(" C%d\r\n", cas))
}

func unexpected(line []byte) error { return fmt.Errorf("the server answers %+.200q", line) }

func (text) readDone(c *Conn) error {
	line, err := c.ReadLine()
	if err == nil && string(line) != "OK" && string(line) != "STORED" {
		return unexpected(line)
	}
	return err
}

func (text) readStats(c *Conn, stats Stats) error {
	for {
		line, err := c.ReadLine()
		if err != nil || string(line) == "END" {
			return err
		}
		stat, ok := bytes.CutPrefix(line, []byte("STAT "))
		if !ok {
			return unexpected(line)
		}
		name, value := nextWord(stat)
		stats[string(name)] = string(value)
	}
}

func (text) readFound(c *Conn) (*Found, error) {
	hit, ok, err := c.ReadHit()
	if !ok {
		return nil, err
	}
	found := &Found{Seconds: new(int64(hit.Seconds)), hit: hit}
	if hit.Immortal {
		*found.Seconds = -1
	}
	if found.Value, err = c.ReadValue(hit.Size); err != nil {
		return nil, err
	}
	return found, nil
}

func (text) readChange(c *Conn) (Reply, error) {
	line, err := c.ReadLine()
	if err != nil {
		return Reply{}, err
	}
	return ParseChange(line)
}

// ParseChange takes the reply to a meta command that changes an item.
func ParseChange(line []byte) (Reply, error) {
	switch word, rest := nextWord(line); {
	case string(word) == "NS", string(word) == "NF":
		return Reply{Status: NotStored}, nil
	case string(word) == "EX":
		return Reply{Status: Exists}, nil
	case string(word) == "HD":
		cas, _ := parseNumber(bytes.TrimPrefix(bytes.TrimSpace(rest), []byte("c"))) // a delete has none
		return Reply{Status: Stored, CAS: cas}, nil
	case bytes.HasPrefix(line, []byte("SERVER_ERROR object too large")),
		bytes.HasPrefix(line, []byte("SERVER_ERROR Out of memory during read")),
		bytes.HasPrefix(line, []byte("SERVER_ERROR out of memory")):
		return Reply{Status: Refused}, nil
	}
	return Reply{}, unexpected(line)
}

// ReadGet reads the reply to a get of one key, which does not tell the item's Expiry.
func (c *Conn) ReadGet(key string) (it Item, found bool, err error) {
	reply, err := c.ReadLine()
	if err != nil || string(reply) == "END" {
		return it, false, err
	}
	var size uint64
	rest, isHit := bytes.CutPrefix(reply, []byte("VALUE "+key+" "))
	if _, err := fmt.Sscan(string(rest), &it.Flags, &size); !isHit || err != nil {
		return it, false, unexpected(reply)
	}
	it.Key = key
	if it.Value, err = c.ReadValue(size); err == nil {
		_, err = c.ReadLine()
	}
	return it, err == nil, err
}
