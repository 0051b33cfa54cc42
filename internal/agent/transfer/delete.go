package transfer

import (
	"cmp"
	"context"
	"encoding/binary"
	"io"
)

// Only the binary protocol can name every key.
const (
	binaryHeaderBytes                    = 24
	binaryMagic, opNoop, opDeleteQuietly = 0x80, 0x0a, 0x14
)

// Delete removes the items that doomed picks, one by one, while the server goes on serving the others.
func (s Server) Delete(ctx context.Context, doomed func(key []byte) bool) (deleted int, err error) {
	l, err := s.open(ctx)
	if err != nil {
		return 0, err
	}
	defer l.close()
	var requests []byte
	var failure error
	err = s.list(ctx, func(e entry) bool {
		if doomed(e.key) {
			requests, deleted = appendBinary(requests, opDeleteQuietly, e.key), deleted+1
		}
		if len(requests) >= requestBytes/2 {
			failure, requests = l.carryOut(requests), requests[:0]
		}
		return failure == nil
	})
	return deleted, cmp.Or(err, failure, l.carryOut(requests))
}

func appendBinary(buffer []byte, opcode byte, key []byte) []byte {
	header := [binaryHeaderBytes]byte{binaryMagic, opcode}
	binary.BigEndian.PutUint16(header[2:], uint16(len(key)))
	binary.BigEndian.PutUint32(header[8:], uint32(len(key)))
	return append(append(buffer, header[:]...), key...)
}

// carryOut sends binary requests, and drops their replies.
func (l *line) carryOut(requests []byte) error {
	l.extend()
	_, err := l.Write(appendBinary(requests, opNoop, nil))
	for header := make([]byte, binaryHeaderBytes); err == nil && header[1] != opNoop; {
		if _, err = io.ReadFull(l.replies, header); err == nil {
			_, err = l.replies.Discard(int(binary.BigEndian.Uint32(header[8:])))
		}
	}
	return err
}
