package peer

import (
	"crypto/tls"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"time"
)

// A frame is a kind, a length of four bytes, and that many bytes.
const (
	messageFrame = 'M' // JSON
	dataFrame    = 'D' // commands for the successor's memcached

	headerBytes     = 5
	maxMessageBytes = 16 << 10
	maxDataBytes    = 64 << 10
)

// Conn carries frames. It reads nothing ahead, so that it can go on as a plain stream after any of them.
type Conn struct {
	*tls.Conn
	// Stall is how long one frame may take, if not zero.
	Stall time.Duration
	// Batches lets a little data wait for the next message, so that a round takes one write.
	Batches bool

	in, out []byte
}

// emptyMessage is almost every round and receipt of a backup, for which clients wait. So it is spared the JSON codec.
const emptyMessage = "{}"

// Send writes a message.
func Send[Message any](c *Conn, message Message) error {
	if reflect.ValueOf(&message).Elem().IsZero() {
		return c.writeFrame(messageFrame, []byte(emptyMessage))
	}
	text, err := json.Marshal(message)
	if err != nil {
		return err
	}
	return c.writeFrame(messageFrame, text)
}

// Read returns the next message. Data frames before it go to data, and are an error if that is nil.
func Read[Message any](c *Conn, data io.Writer) (message Message, err error) {
	for {
		c.extend()
		var kind byte
		if kind, c.in, err = readFrame(c.Conn, c.in); err != nil {
			return message, err
		}
		switch {
		case kind == messageFrame && string(c.in) == emptyMessage:
			return message, nil
		case kind == messageFrame:
			err = json.Unmarshal(c.in, &message)
			return message, err
		case data == nil:
			return message, errors.New("data came where a message was due")
		}
		if _, err := data.Write(c.in); err != nil {
			return message, err
		}
	}
}

// Data returns a writer of data frames. An empty write shows the other side that this one is alive.
func (c *Conn) Data() io.Writer { return dataWriter{c} }

// Stream ends the framing.
func (c *Conn) Stream() *tls.Conn {
	_ = c.SetDeadline(time.Time{})
	return c.Conn
}

// Cut closes the connection with no goodbye, which could block.
func (c *Conn) Cut() { _ = c.NetConn().Close() }

type dataWriter struct{ conn *Conn }

func (w dataWriter) Write(data []byte) (written int, err error) {
	for {
		size := min(len(data)-written, maxDataBytes-headerBytes)
		if err := w.conn.writeFrame(dataFrame, data[written:written+size]); err != nil {
			return written, err
		}
		if written += size; written == len(data) {
			return written, nil
		}
	}
}

func (c *Conn) writeFrame(kind byte, body []byte) error {
	c.out = append(binary.BigEndian.AppendUint32(append(c.out, kind), uint32(len(body))), body...)
	if c.Batches && kind == dataFrame && len(c.out) < maxMessageBytes {
		return nil
	}
	c.extend()
	_, err := c.Write(c.out)
	c.out = c.out[:0]
	return err
}

func (c *Conn) extend() {
	if c.Stall > 0 {
		_ = c.SetDeadline(time.Now().Add(c.Stall))
	}
}

func readFrame(r io.Reader, buffer []byte) (kind byte, body []byte, err error) {
	var header [headerBytes]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return 0, buffer, err
	}
	kind, size := header[0], binary.BigEndian.Uint32(header[1:])
	if fits := kind == messageFrame && size <= maxMessageBytes || kind == dataFrame && size <= maxDataBytes; !fits {
		return 0, buffer, fmt.Errorf("a frame of kind %q and %d bytes is not allowed", kind, size)
	}
	body = slices.Grow(buffer[:0], int(size))[:size]
	_, err = io.ReadFull(r, body)
	return kind, body, err
}
