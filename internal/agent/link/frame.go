package link

import (
	"encoding/binary"
	"encoding/json"
	"errors"

	"github.com/example/memcached-operator/internal/agent/loop"
)

// A frame is a header, and as many bytes as its first four say.
const (
	requestHeaderBytes = 33
	replyHeaderBytes   = 17
	// maxFrameBytes is a little over the largest item.
	maxFrameBytes = 1<<30 + 1<<20
	// trustedBytes are set aside on a header's word alone.
	trustedBytes = 2 << 20
)

var (
	errMalformed = errors.New("a frame on a link is malformed")

	order = binary.LittleEndian
)

// SendRequest writes one to a link.
func SendRequest(c *loop.Conn, r *Request) {
	var h [requestHeaderBytes]byte
	for i, number := range [...]uint32{
		uint32(len(r.Key) + len(r.Data)), r.ID, r.Client, r.Round, r.Terms, r.Room, uint32(r.Deadline),
	} {
		order.PutUint32(h[4*i:], number)
	}
	order.PutUint16(h[28:], uint16(len(r.Key)))
	order.PutUint16(h[30:], uint16(r.Flags))
	h[32] = byte(r.Verb)
	c.Write(h[:])
	c.Write(r.Key)
	c.Write(r.Data)
}

// SendReply writes one to a link.
func SendReply(c *loop.Conn, r Reply) {
	var h [replyHeaderBytes]byte
	order.PutUint32(h[0:], uint32(len(r.Data)))
	order.PutUint32(h[4:], r.ID)
	order.PutUint32(h[8:], r.Hint)
	order.PutUint32(h[12:], uint32(r.Clock))
	h[16] = byte(r.Status)
	c.Write(h[:])
	c.Give(r.Data)
}

// SendTerms writes them to a link.
func SendTerms(c *loop.Conn, t Terms) {
	text, _ := json.Marshal(t) // which has nothing that can fail
	SendReply(c, Reply{Status: newTerms, Data: text})
}

// frames splits a stream.
type frames struct {
	pool   *loop.Pool
	header []byte
	// body is from the pool, and lacks so many bytes. It stays nil while one is skipped.
	body    []byte
	missing int
}

// fillHeader reports whether the header is whole.
func (f *frames) fillHeader(data []byte, size int) (rest []byte, whole bool, err error) {
	n := min(len(data), size-len(f.header))
	if f.header = append(f.header, data[:n]...); len(f.header) < size {
		return nil, false, nil
	}
	if f.missing = int(order.Uint32(f.header)); f.missing > maxFrameBytes {
		return nil, false, errMalformed
	}
	return data[n:], true, nil
}

func (f *frames) fillBody(data []byte) (rest []byte) {
	n := min(len(data), f.missing)
	f.missing -= n
	if f.body != nil {
		if len(f.body)+n > cap(f.body) {
			f.body = f.pool.Grow(f.body, n+f.missing)
		}
		f.body = append(f.body, data[:n]...)
	}
	return data[n:]
}

// Requests reads a relay's end of a link.
type Requests struct {
	frames
	request Request
}

// NewRequests starts at the beginning of a link.
func NewRequests(pool *loop.Pool) *Requests { return &Requests{frames: frames{pool: pool}} }

// Read submits each request that the data completes.
func (r *Requests) Read(data []byte, relay Relay) (err error) {
	var whole bool
	for ; ; r.header = r.header[:0] {
		var body []byte
		if r.body == nil {
			if data, whole, err = r.fillHeader(data, requestHeaderBytes); !whole {
				return err
			}
			if r.missing <= len(data) {
				body, data = data[:r.missing], data[r.missing:]
			} else {
				r.body = r.pool.Get(min(r.missing, trustedBytes))
			}
		}
		if r.body != nil {
			data = r.fillBody(data)
			if r.missing > 0 {
				return nil
			}
			body = r.body
		}

		h := r.header
		keyBytes := int(order.Uint16(h[28:]))
		if keyBytes > len(body) || Verb(h[32]) > InheritFlush {
			return errMalformed
		}
		r.request = Request{
			ID: order.Uint32(h[4:]), Client: order.Uint32(h[8:]), Round: order.Uint32(h[12:]), Terms: order.Uint32(h[16:]),
			Room: order.Uint32(h[20:]), Deadline: Clock(order.Uint32(h[24:])), Flags: Flags(order.Uint16(h[30:])),
			Verb: Verb(h[32]), Key: body[:keyBytes], Data: body[keyBytes:],
		}
		relay.Submit(&r.request)
		r.pool.Put(r.body)
		r.body, r.request = nil, Request{}
	}
}

// Replies reads a router's end of a link.
type Replies struct {
	frames
	inBody, skipping bool
}

// NewReplies starts at the beginning of a link.
func NewReplies(pool *loop.Pool) *Replies { return &Replies{frames: frames{pool: pool}} }

// Receiver is a Router that is asked before it is given a reply's bytes.
type Receiver interface {
	Router
	// Admits says whether it has room for them. If not, it is told that the request was Cut.
	Admits(id uint32, size int) bool
}

// Read passes on each reply that the data completes.
func (r *Replies) Read(data []byte, to Receiver) (err error) {
	for ; ; r.header, r.body, r.inBody = r.header[:0], nil, false {
		if !r.inBody {
			if data, r.inBody, err = r.fillHeader(data, replyHeaderBytes); !r.inBody {
				return err
			}
			r.skipping = r.missing > 0 && Status(r.header[16]) != newTerms && !to.Admits(order.Uint32(r.header[4:]), r.missing)
			if r.missing > 0 && !r.skipping {
				r.body = r.pool.Get(min(r.missing, trustedBytes))
			}
		}
		data = r.fillBody(data)
		if r.missing > 0 {
			return nil
		}

		h := r.header
		reply := Reply{
			ID: order.Uint32(h[4:]), Hint: order.Uint32(h[8:]), Clock: Clock(order.Uint32(h[12:])), Status: Status(h[16]),
			Data: r.body,
		}
		switch {
		case r.skipping:
			to.Answer(Reply{ID: reply.ID, Status: Cut, Hint: order.Uint32(h), Clock: reply.Clock})
		case reply.Status < newTerms:
			to.Answer(reply)
		default:
			var terms Terms
			if json.Unmarshal(r.body, &terms) != nil {
				return errMalformed
			}
			to.Announce(terms)
		}
	}
}
