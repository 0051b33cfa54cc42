package crowd

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"time"
)

// Style is a way to ask for many values at once.
type Style string

// The styles.
const (
	// Get is one get of every key.
	Get Style = "get"
	// Meta is an mg for each key, and Binary a getkq for each.
	Meta   Style = "mg"
	Binary Style = "getkq"
)

// Styles are all of them.
var Styles = []Style{Get, Meta, Binary}

// family is a number of keys with values of one size, no two of them alike.
type family struct {
	prefix      string
	count, size int
}

var (
	large = family{"large:", 96, 500_000}
	small = family{"small:", 200, 100}
)

var noise = func() []byte {
	data := make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}()

func (f family) key(i int) string   { return fmt.Sprint(f.prefix, i) }
func (f family) value(i int) []byte { return noise[i : i+f.size] }

// batch is a request, with the only right reply.
type batch struct {
	request []byte
	reply   []part
}

type part struct {
	text []byte
	// varies is for a CAS token, of which only the length is known.
	varies bool
}

func (b *batch) ask(format string, args ...any) { b.request = fmt.Appendf(b.request, format, args...) }

func (b *batch) expect(format string, args ...any) {
	b.reply = append(b.reply, part{text: fmt.Appendf(nil, format, args...)})
}

func (f family) set(i int) (b batch) {
	b.ask("set %s 0 0 %d\r\n%s\r\n", f.key(i), f.size, f.value(i))
	b.expect("STORED\r\n")
	return b
}

// get asks for the keys from one number up to another.
func (f family) get(style Style, from, to int) (b batch) {
	const getkq, noop, flagsBytes = 0x0d, 0x0a, 4
	if style == Get {
		b.ask("get")
	}
	for i := from; i < to; i++ {
		switch key := f.key(i); style {
		case Get:
			b.ask(" %s", key)
			b.expect("VALUE %s 0 %d\r\n", key, f.size)
		case Meta:
			b.ask("mg %s v\r\n", key)
			b.expect("VA %d\r\n", f.size)
		case Binary:
			b.exchangeHeaders(getkq, key, flagsBytes, f.size)
		}
		if b.reply = append(b.reply, part{text: f.value(i)}); style != Binary {
			b.expect("\r\n")
		}
	}
	switch style {
	case Get:
		b.ask("\r\n")
		b.expect("END\r\n")
	case Binary:
		b.exchangeHeaders(noop, "", 0, 0)
	}
	return b
}

// exchangeHeaders adds a binary request, and its reply up to the value.
func (b *batch) exchangeHeaders(opcode byte, key string, extras, value int) {
	header := func(magic byte, extras, value int) []byte {
		h := [16]byte{0: magic, 1: opcode, 3: byte(len(key)), 4: byte(extras)}
		binary.BigEndian.PutUint32(h[8:], uint32(extras+len(key)+value))
		return h[:]
	}
	token := make([]byte, 8)
	b.ask("%s%s%s", header(0x80, 0, 0), token, key)
	b.reply = append(b.reply, part{text: header(0x81, extras, value)}, part{text: token, varies: true})
	b.expect("%s%s", make([]byte, extras), key)
}

func (b batch) exchange(conn net.Conn) error {
	if _, err := conn.Write(b.request); err != nil {
		return err
	}
	return b.read(conn, 0)
}

// read checks every byte of the reply. A rate of 0 is full speed.
func (b batch) read(conn net.Conn, bytesPerSecond int) error {
	var buffer []byte
	began, done := time.Now(), 0
	for _, p := range b.reply {
		for want := p.text; len(want) > 0; {
			size := min(len(want), 64<<10)
			if len(buffer) < size {
				buffer = make([]byte, size)
			}
			n, err := io.ReadFull(conn, buffer[:size])
			if !p.varies && !bytes.Equal(buffer[:n], want[:n]) {
				return fmt.Errorf("after %d bytes, the reply has %.60q in place of %.60q", done, buffer[:n], want)
			} else if err != nil {
				return fmt.Errorf("after %d bytes of the reply: %w", done+n, err)
			}
			if want, done = want[n:], done+n; bytesPerSecond > 0 {
				time.Sleep(time.Until(began.Add(time.Duration(done) * time.Second / time.Duration(bytesPerSecond))))
			}
		}
	}
	return nil
}
