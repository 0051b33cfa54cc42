package transfer

import (
	"bytes"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
)

const aCopy = "ms a 12 F1 q\r\nmd value q\r\n\r\ntouch a 0 noreply\r\nmd b q\r\nms b 0 q\r\n\r\nms a 1 q\r\n2\r\n" +
	"ms YyBk 1 b q\r\n3\r\n"

func rewriteIn(r *rewriter, stream []byte, pieceBytes int) (out []byte, err error) {
	for piece := range slices.Chunk(stream, pieceBytes) {
		if out, err = r.rewrite(out, piece, func(commands []byte) []byte { return commands }); err != nil {
			return nil, err
		}
	}
	return out, nil
}

func TestOnlyAKeysFirstStoreBecomesAnAdd(t *testing.T) {
	g, r := NewWithT(t), &rewriter{received: newKeyFilter()}
	g.Expect(rewriteIn(r, []byte(aCopy), 5)).To(BeEquivalentTo("ms a 12 F1 q ME k\r\nmd value q\r\n\r\n" +
		"touch a 0 noreply\r\nmd b q\r\nms b 0 q\r\n\r\nms a 1 q\r\n2\r\nms YyBk 1 b q ME k\r\n3\r\n"))
	for key, received := range map[string]bool{"a": true, "b": true, "c d": true, "YyBk": false, "value": false} {
		g.Expect(r.received.has([]byte(key))).To(Equal(received), key)
	}
}

func FuzzRewriteDoesNotDependOnThePieces(f *testing.F) {
	f.Add([]byte(aCopy), uint8(3))
	// Both have the same filter, in which every bit is set.
	full := newKeyFilter()
	for i := range full.bits {
		full.bits[i] = 1<<64 - 1
	}
	f.Fuzz(func(t *testing.T, stream []byte, pieceBytes uint8) {
		whole, wholeErr := rewriteIn(&rewriter{received: full}, stream, len(stream)+1)
		pieces, piecesErr := rewriteIn(&rewriter{received: full}, stream, int(pieceBytes)+1)
		if !bytes.Equal(whole, pieces) || (wholeErr == nil) != (piecesErr == nil) {
			t.Errorf("whole: %q, %v; in pieces: %q, %v", whole, wholeErr, pieces, piecesErr)
		}
	})
}
