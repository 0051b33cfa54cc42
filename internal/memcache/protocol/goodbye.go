package protocol

import "fmt"

// No memcached says either.
const (
	textGoodbye = "BYE "
	opGoodbye   = 0xff
)

// Goodbye is a shard's last word to a router of v0.2.0: it has carried out so many of the link's requests, and no
// later one.
func Goodbye(binary bool, requests uint64) []byte {
	if !binary {
		return fmt.Appendf(nil, "%s%d\r\n", textGoodbye, requests)
	}
	reply := header{replyMagic, opGoodbye, headerSize - 1: 0}
	reply.setCAS(requests)
	return reply
}
