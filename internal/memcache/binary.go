package memcache

import (
	"encoding/binary"
	"errors"
	"io"
	"slices"
)

const (
	headerBytes = 24

	opGet, opAdd, opDelete, opFlush, opStat, opLogin = 0x00, 0x02, 0x04, 0x08, 0x10, 0x21
	opNoop, opDeleteQuietly                          = 0x0a, 0x14

	statusMissing, statusExists, statusTooLarge, statusNotStored, statusNoMemory = 0x01, 0x02, 0x03, 0x05, 0x82
)

// binaryProtocol is the only one that a server with SASL speaks, and that can name every key.
type binaryProtocol struct{}

type packet struct {
	opcode     uint8
	status     uint16
	cas        uint64
	key, value []byte
}

func appendRequest(buffer []byte, opcode uint8, cas uint64, extras, key, value []byte) []byte {
	header := [headerBytes]byte{0: 0x80, 1: opcode, 4: uint8(len(extras))}
	binary.BigEndian.PutUint16(header[2:], uint16(len(key)))
	binary.BigEndian.PutUint32(header[8:], uint32(len(extras)+len(key)+len(value)))
	binary.BigEndian.PutUint64(header[16:], cas)
	return append(append(append(append(buffer, header[:]...), extras...), key...), value...)
}

func request(opcode uint8, cas uint64, extras []byte, key string, value []byte) []byte {
	return appendRequest(nil, opcode, cas, extras, []byte(key), value)
}

func (binaryProtocol) login(l Login) []byte {
	return request(opLogin, 0, nil, "PLAIN", []byte("\x00"+l.Username+"\x00"+l.Password))
}

func (binaryProtocol) stats(group string) []byte { return request(opStat, 0, nil, group, nil) }
func (binaryProtocol) peek(key string) []byte    { return request(opGet, 0, nil, key, nil) }

func (binaryProtocol) flush(seconds uint32) []byte {
	return request(opFlush, 0, binary.BigEndian.AppendUint32(nil, seconds), "", nil)
}

func (binaryProtocol) add(item Item) []byte {
	extras := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, item.Flags), uint32(item.Expiry))
	return request(opAdd, 0, extras, item.Key, item.Value)
}

func (binaryProtocol) remove(key string, cas uint64) []byte {
	return request(opDelete, cas, nil, key, nil)
}

// readPacket fails for any status but success and those given.
func (c *Conn) readPacket(expected ...uint16) (p packet, err error) {
	var header [headerBytes]byte
	if _, err := io.ReadFull(c.replies, header[:]); err != nil {
		return p, err
	}
	p = packet{opcode: header[1], status: binary.BigEndian.Uint16(header[6:]), cas: binary.BigEndian.Uint64(header[16:])}
	keyStart, bodyLength := uint32(header[4]), binary.BigEndian.Uint32(header[8:])
	keyEnd := keyStart + uint32(binary.BigEndian.Uint16(header[2:]))
	if header[0] != 0x81 || keyEnd > bodyLength {
		return p, errors.New("the server does not answer in the binary protocol")
	}
	body, err := c.readBytes(uint64(bodyLength))
	if err != nil {
		return p, err
	}
	p.key, p.value = body[keyStart:keyEnd], body[keyEnd:]
	if p.status != 0 && !slices.Contains(expected, p.status) {
		return p, unexpected(p.value)
	}
	return p, nil
}

func (binaryProtocol) readDone(c *Conn) error {
	_, err := c.readPacket()
	return err
}

func (binaryProtocol) readStats(c *Conn, stats Stats) error {
	for {
		p, err := c.readPacket()
		if err != nil || len(p.key) == 0 {
			return err
		}
		stats[string(p.key)] = string(p.value)
	}
}

func (binaryProtocol) readFound(c *Conn) (*Found, error) {
	p, err := c.readPacket(statusMissing)
	if err != nil || p.status != 0 {
		return nil, err
	}
	return &Found{Value: p.value, hit: Hit{CAS: p.cas}}, nil
}

func (binaryProtocol) readChange(c *Conn) (Reply, error) {
	p, err := c.readPacket(statusMissing, statusExists, statusTooLarge, statusNotStored, statusNoMemory)
	switch p.status {
	case 0:
		return Reply{Status: Stored, CAS: p.cas}, err
	case statusExists:
		return Reply{Status: Exists}, err
	case statusTooLarge, statusNoMemory:
		return Reply{Status: Refused}, err
	}
	return Reply{Status: NotStored}, err
}

// Deletions are keys to delete, of any bytes. The zero value has none.
type Deletions struct{ requests []byte }

// Add copies a key in, and says whether the deletions are now enough for one exchange.
func (d *Deletions) Add(key []byte) (full bool) {
	d.requests = appendRequest(d.requests, opDeleteQuietly, 0, nil, key, nil)
	return len(d.requests) >= bufferBytes/2
}

// Delete carries the deletions out, and empties them. It needs Login.Binary.
func (c *Conn) Delete(d *Deletions) error {
	requests := appendRequest(d.requests, opNoop, 0, nil, nil, nil)
	d.requests = requests[:0]
	return c.Exchange(requests, func() error {
		for {
			if p, err := c.readPacket(statusMissing); err != nil || p.opcode == opNoop {
				return err
			}
		}
	})
}
