package peer

import (
	"bytes"
	"io"
	"testing"

	. "github.com/onsi/gomega"
)

func TestDataMessagesAndThenAStream(t *testing.T) {
	g := NewWithT(t)
	data := bytes.Repeat([]byte("0123456"), 3*maxDataBytes/7)
	at := serve(t, directory(t, pages0, sharedKey), handler{answer: func(call *Call) {
		_ = call.Reply(Answer{})
		_, _ = call.Conn.Data().Write(nil)
		_, _ = call.Conn.Data().Write(data)
		_ = Send(call.Conn, "message")
		_, _ = io.WriteString(call.Conn.Stream(), "stream")
		_ = call.Conn.CloseWrite()
	}})
	conn, _, err := directory(t, pages0, sharedKey).CallPod(t.Context(), at.String(), Hello{})
	g.Expect(err).NotTo(HaveOccurred())
	defer conn.Cut()

	var got bytes.Buffer
	g.Expect(Read[string](conn, &got)).To(Equal("message"))
	g.Expect(bytes.Equal(got.Bytes(), data)).To(BeTrue())
	g.Expect(io.ReadAll(conn.Stream())).To(BeEquivalentTo("stream"))
}

func FuzzReadFrame(f *testing.F) {
	f.Add([]byte("M\x00\x00\x00\x02{}"))
	f.Add([]byte("D\xff\xff\xff\xff"))
	f.Fuzz(func(t *testing.T, input []byte) {
		_, body, err := readFrame(bytes.NewReader(input), nil)
		if len(body) > maxDataBytes || err == nil && !bytes.HasPrefix(input[headerBytes:], body) {
			t.Errorf("read %d bytes, %v", len(body), err)
		}
	})
}
