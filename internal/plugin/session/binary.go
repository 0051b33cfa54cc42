package session

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/example/memcached-operator/internal/agent/transfer"
)

const (
	opGet, opAdd, opDelete, opFlush, opStat, opLogin = 0x00, 0x02, 0x04, 0x08, 0x10, 0x21

	statusMissing, statusExists, statusTooLarge, statusNotStored, statusNoMemory = 0x01, 0x02, 0x03, 0x05, 0x82
)

// binaryProtocol is the only one that a server with SASL speaks.
type binaryProtocol struct{}

type header struct {
	Magic, Opcode   uint8
	KeyLength       uint16
	ExtrasLength, _ uint8
	Status          uint16
	BodyLength, _   uint32
	CAS             uint64
}

type packet struct {
	header
	key, value []byte
}

func request(opcode uint8, cas uint64, extras []byte, key string, value []byte) []byte {
	head, _ := binary.Append(nil, binary.BigEndian, header{ // fails only for a type of no fixed size
		Magic: 0x80, Opcode: opcode, KeyLength: uint16(len(key)), ExtrasLength: uint8(len(extras)),
		BodyLength: uint32(len(extras) + len(key) + len(value)), CAS: cas,
	})
	return slices.Concat(head, extras, []byte(key), value)
}

func (binaryProtocol) login(l Login) []byte {
	return request(opLogin, 0, nil, "PLAIN", []byte("\x00"+l.Username+"\x00"+l.Password))
}

func (binaryProtocol) stats(group string) []byte { return request(opStat, 0, nil, group, nil) }
func (binaryProtocol) flush() []byte             { return request(opFlush, 0, nil, "", nil) }
func (binaryProtocol) peek(key string) []byte    { return request(opGet, 0, nil, key, nil) }

func (binaryProtocol) add(item transfer.Item) []byte {
	extras := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, item.Flags), uint32(item.Expiry))
	return request(opAdd, 0, extras, item.Key, item.Value)
}

func (binaryProtocol) remove(key string, cas uint64) []byte {
	return request(opDelete, cas, nil, key, nil)
}

// readPacket fails for any status but success and those given.
func readPacket(r *bufio.Reader, expected ...uint16) (p packet, err error) {
	if err := binary.Read(r, binary.BigEndian, &p.header); err != nil {
		return p, err
	}
	keyEnd := uint32(p.ExtrasLength) + uint32(p.KeyLength)
	if p.Magic != 0x81 || keyEnd > p.BodyLength {
		return p, errors.New("the server does not answer in the binary protocol")
	}
	body, err := readBytes(r, p.BodyLength)
	if err != nil {
		return p, err
	}
	if p.key, p.value = body[p.ExtrasLength:keyEnd], body[keyEnd:]; p.Status != 0 && !slices.Contains(expected, p.Status) {
		return p, fmt.Errorf("the server answers %+.200q", p.value)
	}
	return p, nil
}

func (binaryProtocol) readDone(r *bufio.Reader) error {
	_, err := readPacket(r)
	return err
}

func (binaryProtocol) readStats(r *bufio.Reader) (map[string]int64, error) {
	for stats := map[string]int64{}; ; {
		p, err := readPacket(r)
		if err != nil || len(p.key) == 0 {
			return stats, err
		}
		stats[string(p.key)], _ = strconv.ParseInt(string(p.value), 10, 64)
	}
}

func (binaryProtocol) readItem(r *bufio.Reader) (*Item, error) {
	p, err := readPacket(r, statusMissing)
	if err != nil || p.Status != 0 {
		return nil, err
	}
	return &Item{Value: p.value}, nil
}

func (binaryProtocol) readChange(r *bufio.Reader) (Reply, error) {
	p, err := readPacket(r, statusMissing, statusExists, statusTooLarge, statusNotStored, statusNoMemory)
	switch p.Status {
	case 0:
		return Reply{Status: Stored, CAS: p.CAS}, err
	case statusExists:
		return Reply{Status: Exists}, err
	case statusTooLarge, statusNoMemory:
		return Reply{Status: Refused}, err
	}
	return Reply{Status: NotStored}, err
}
