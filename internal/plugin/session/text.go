package session

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/example/memcached-operator/internal/agent/transfer"
)

const maxValueBytes = 1 << 30

// text is the text protocol with its meta commands.
type text struct{}

// CanName reports whether a key fits a command.
func CanName(key string) bool {
	_, _, ok := transfer.Spell(key)
	return ok
}

func (text) login(l Login) []byte {
	return fmt.Appendf(nil, "set login 0 0 %d\r\n%s %s\r\n", len(l.Username)+1+len(l.Password), l.Username, l.Password)
}

func (text) stats(group string) []byte { return []byte(strings.TrimSpace("stats "+group) + "\r\n") }
func (text) flush() []byte             { return []byte("flush_all\r\n") }

// peek leaves the item's place in the LRU as it is.
func (text) peek(key string) []byte {
	key, flag, _ := transfer.Spell(key)
	return fmt.Appendf(nil, "mg %s%s v t c u\r\n", key, flag)
}

// returnToken marks an item stale again, so that the next client to read it is told to refresh it.
func (text) returnToken(key string, cas uint64) []byte {
	key, flag, _ := transfer.Spell(key)
	return fmt.Appendf(nil, "md %s%s I C%d\r\n", key, flag, cas)
}

func (text) add(item transfer.Item) []byte {
	key, flag, _ := transfer.Spell(item.Key)
	return fmt.Appendf(nil, "ms %s %d%s ME c F%d T%d\r\n%s\r\n",
		key, len(item.Value), flag, item.Flags, item.Expiry, item.Value)
}

func (text) remove(key string, cas uint64) []byte {
	key, flag, _ := transfer.Spell(key)
	return fmt.Appendf(nil, "md %s%s C%d\r\n", key, flag, cas)
}

// readWords returns at least one.
func readWords(r *bufio.Reader) ([]string, error) {
	line, err := r.ReadSlice('\n')
	words := strings.Fields(string(line))
	if err == nil && len(words) == 0 {
		err = unexpected(words)
	}
	return words, err
}

func unexpected(words []string) error {
	return fmt.Errorf("the server answers %+.200q", strings.Join(words, " "))
}

func (text) readDone(r *bufio.Reader) error {
	words, err := readWords(r)
	if err == nil && words[0] != "OK" && words[0] != "STORED" {
		return unexpected(words)
	}
	return err
}

func (text) readStats(r *bufio.Reader) (map[string]int64, error) {
	for stats := map[string]int64{}; ; {
		switch words, err := readWords(r); {
		case err != nil || words[0] == "END":
			return stats, err
		case words[0] != "STAT" || len(words) < 2:
			return nil, unexpected(words)
		default:
			stats[words[1]], _ = strconv.ParseInt(words[len(words)-1], 10, 64)
		}
	}
}

func (text) readItem(r *bufio.Reader) (*Item, error) {
	words, err := readWords(r)
	if err != nil || words[0] == "EN" {
		return nil, err
	}
	var size uint32
	item := &Item{Seconds: new(int64), won: slices.Contains(words, "W")}
	if _, err := fmt.Sscanf(strings.Join(words, " "), "VA %d t%d c%d", &size, item.Seconds, &item.cas); err != nil {
		return nil, unexpected(words)
	}
	if item.Value, err = readBytes(r, size); err == nil {
		_, err = r.Discard(len("\r\n"))
	}
	if err != nil {
		return nil, err
	}
	return item, nil
}

// readBytes takes memory only as the bytes arrive.
func readBytes(r io.Reader, size uint32) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, int64(min(size, maxValueBytes))))
	if err == nil && len(data) != int(size) {
		err = io.ErrUnexpectedEOF
	}
	return data, err
}

func (text) readChange(r *bufio.Reader) (reply Reply, err error) {
	words, err := readWords(r)
	switch line := strings.Join(words, " "); {
	case err != nil, words[0] == "NS", words[0] == "NF":
	case words[0] == "EX":
		reply.Status = Exists
	case words[0] == "HD":
		reply.Status = Stored
		_, _ = fmt.Sscanf(line, "HD c%d", &reply.CAS) // a delete has none
	case strings.HasPrefix(line, "SERVER_ERROR object too large"), strings.HasPrefix(line, "SERVER_ERROR out of memory"):
		reply.Status = Refused
	default:
		err = unexpected(words)
	}
	return reply, err
}
