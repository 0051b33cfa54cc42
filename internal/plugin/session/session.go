// Package session speaks to one memcached, in the protocol that its login calls for.
package session

import (
	"bufio"
	"cmp"
	"fmt"
	"net"
	"time"

	"github.com/example/memcached-operator/internal/agent/transfer"
)

// Login is empty for a server that asks for none. Binary stands for SASL.
type Login struct {
	Binary             bool
	Username, Password string
}

// Item is a hit.
type Item struct {
	Value []byte
	// Seconds is the lifetime left, or -1 for ever. It is nil in the binary protocol.
	Seconds *int64

	// won means that the item is stale, and that this read has taken the token that tells a client to refresh it.
	won bool
	cas uint64
}

// Status is how a server answers a change.
type Status uint8

const (
	// NotStored is for an add of a key that the server has, or a removal of one that it lacks.
	NotStored Status = iota
	// Stored means that the change was made.
	Stored
	// Exists is for a removal whose CAS value no longer matches. The binary protocol also answers an add with it.
	Exists
	// Refused is for an item that is too large, or that the server has no memory for.
	Refused
)

// Reply is the answer to a change. Only an added item has a CAS value.
type Reply struct {
	Status Status
	CAS    uint64
}

// dialect has for each command its request, and the reading of its reply.
type dialect interface {
	login(Login) []byte
	stats(group string) []byte
	flush() []byte
	peek(key string) []byte
	add(transfer.Item) []byte
	remove(key string, cas uint64) []byte

	readDone(*bufio.Reader) error
	readStats(*bufio.Reader) (map[string]int64, error)
	readItem(*bufio.Reader) (*Item, error)
	readChange(*bufio.Reader) (Reply, error)
}

// Session is one connection.
type Session struct {
	dialect  dialect
	conn     net.Conn
	replies  *bufio.Reader
	patience time.Duration
}

// Open logs in. Each later exchange may take so long.
func Open(conn net.Conn, login Login, patience time.Duration) (*Session, error) {
	s := &Session{dialect: text{}, conn: conn, replies: bufio.NewReader(conn), patience: patience}
	if login.Binary {
		s.dialect = binaryProtocol{}
	}
	if login.Password != "" {
		if err := s.exchange(s.dialect.login(login), s.dialect.readDone); err != nil {
			s.Close()
			return nil, fmt.Errorf("logging in: %w", err)
		}
	}
	return s, nil
}

// Close ends the connection.
func (s *Session) Close() { _ = s.conn.Close() }

// exchange writes while it reads, since a long pipeline fits no buffer.
func (s *Session) exchange(requests []byte, read func(*bufio.Reader) error) error {
	_ = s.conn.SetDeadline(time.Now().Add(s.patience))
	written := make(chan error, 1)
	go func() {
		_, err := s.conn.Write(requests)
		written <- err
	}()
	err := read(s.replies)
	if err != nil {
		s.Close()
	}
	return cmp.Or(err, <-written)
}

// Stats are those that are whole numbers.
func (s *Session) Stats() (map[string]int64, error) { return s.statsOf("") }

// MaxItemBytes is the server's -I.
func (s *Session) MaxItemBytes() (int, error) {
	settings, err := s.statsOf("settings")
	return int(settings["item_size_max"]), err
}

func (s *Session) statsOf(group string) (stats map[string]int64, err error) {
	err = s.exchange(s.dialect.stats(group), func(r *bufio.Reader) (err error) {
		stats, err = s.dialect.readStats(r)
		return err
	})
	return stats, err
}

// Flush empties the server, which takes two flushes. A read can queue an item's move to the warm LRU for up to a
// second, and that move dates the item after the first flush.
func (s *Session) Flush() error {
	const queuedAtMost = 1500 * time.Millisecond
	if err := s.exchange(s.dialect.flush(), s.dialect.readDone); err != nil {
		return err
	}
	time.Sleep(queuedAtMost)
	return s.exchange(s.dialect.flush(), s.dialect.readDone)
}

// Peek returns nil for a miss.
func (s *Session) Peek(key string) (item *Item, err error) {
	err = s.exchange(s.dialect.peek(key), func(r *bufio.Reader) (err error) {
		item, err = s.dialect.readItem(r)
		return err
	})
	if err == nil && item != nil && item.won {
		_, err = s.change(text{}.returnToken(key, item.cas), 1)
	}
	return item, err
}

// Add stores the items whose keys the server lacks. With an error, it has the replies to the first few.
func (s *Session) Add(items []transfer.Item) ([]Reply, error) {
	var requests []byte
	for _, item := range items {
		requests = append(requests, s.dialect.add(item)...)
	}
	return s.change(requests, len(items))
}

// Remove deletes each key that still has its CAS value, and counts those that have another.
func (s *Session) Remove(keys []string, cas map[string]uint64) (spared int, err error) {
	var requests []byte
	for _, key := range keys {
		requests = append(requests, s.dialect.remove(key, cas[key])...)
	}
	replies, err := s.change(requests, len(keys))
	for _, reply := range replies {
		if reply.Status == Exists {
			spared++
		}
	}
	return spared, err
}

func (s *Session) change(requests []byte, count int) (replies []Reply, err error) {
	err = s.exchange(requests, func(r *bufio.Reader) error {
		for range count {
			reply, err := s.dialect.readChange(r)
			if err != nil {
				return err
			}
			replies = append(replies, reply)
		}
		return nil
	})
	return replies, err
}
