package peer

import (
	"bytes"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const sharedKey = "0123456789abcdef0123456789abcdef"

func identity(t *testing.T, key, shard, version string) *Identity {
	t.Helper()
	id := &Identity{Key: &Key{File: filepath.Join(t.TempDir(), "key")}, Shard: shard, Version: version}
	if err := os.WriteFile(id.Key.File, []byte(key), 0o600); err != nil {
		t.Fatal(err)
	}
	return id
}

type side struct {
	conn *Conn
	err  error
}

func socketPair(t *testing.T) (dialled, accepted net.Conn) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	if dialled, err = net.Dial("tcp", listener.Addr().String()); err == nil {
		accepted, err = listener.Accept()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = dialled.Close(), accepted.Close() })
	return dialled, accepted
}

func meet(t *testing.T, caller, called *Identity) (client, server side) {
	t.Helper()
	dialled, accepted := socketPair(t)
	done := make(chan struct{})
	go func() {
		server.conn, server.err = called.accept(t.Context(), accepted)
		close(done)
	}()
	configs, _ := caller.tlsConfigs()
	client.conn, client.err = handshake(t.Context(), tls.Client(dialled, configs[0]))
	<-done
	return client, server
}

func TestWhoCanTalk(t *testing.T) {
	for name, test := range map[string]struct {
		key, shard, version string
		want                error
	}{
		"the same shard":  {sharedKey, "pages-0", Version, nil},
		"another key":     {strings.ToUpper(sharedKey), "pages-0", Version, ErrWrongKey},
		"another shard":   {sharedKey, "pages-1", Version, ErrWrongKey},
		"another version": {sharedKey, "pages-0", "memcached-handover/0", ErrOtherVersion},
	} {
		client, server := meet(t, identity(t, test.key, test.shard, test.version), identity(t, sharedKey, "pages-0", Version))
		if !errors.Is(client.err, test.want) || !errors.Is(server.err, test.want) {
			t.Errorf("%s: the caller gets %v, and the called %v; want %v", name, client.err, server.err, test.want)
		}
	}
}

func TestBothKeysCountWhileOneReplacesTheOther(t *testing.T) {
	for _, overlap := range []time.Duration{time.Hour, 0} {
		for _, updated := range []int{0, 1} {
			ids := []*Identity{identity(t, sharedKey, "pages-0", Version), identity(t, sharedKey, "pages-0", Version)}
			key := ids[updated].Key
			key.Overlap = overlap
			listener, err := net.Listen("tcp", "127.0.0.1:0")
			if err = errors.Join(err, key.Check(), os.WriteFile(key.File, []byte(rand.Text()), 0o600)); err != nil {
				t.Fatal(err)
			}
			go Serve(t.Context(), listener, ids[1], func(conn *Conn, word string) { _ = Send(conn, word) })
			_, word, err := Call[string](t.Context(), &net.Dialer{}, listener.Addr().String(), ids[0], "hello")
			if (word == "hello") != (overlap > 0) {
				t.Errorf("side %d has the new key, with an overlap of %v: %q, %v", updated, overlap, word, err)
			}
		}
	}
}

// An honest caller hangs up first, so this one checks nothing.
func TestACallerMustProveTheKey(t *testing.T) {
	for _, presentsCertificate := range []bool{true, false} {
		caller := identity(t, strings.ToUpper(sharedKey), "pages-0", Version)
		configs, _ := caller.tlsConfigs()
		config := configs[0]
		if config.VerifyConnection = nil; !presentsCertificate {
			config.Certificates = nil
		}
		if _, server := meet(t, caller, identity(t, sharedKey, "pages-0", Version)); server.err == nil {
			t.Errorf("admitted; with a certificate: %v", presentsCertificate)
		}
	}
}

func TestAReplacedKeyTakesEffect(t *testing.T) {
	caller := identity(t, sharedKey, "pages-0", Version)
	called := identity(t, strings.ToUpper(sharedKey), "pages-0", Version)
	before, _ := meet(t, caller, called)
	called.Key.File = caller.Key.File
	if after, _ := meet(t, caller, called); before.err == nil || after.err != nil {
		t.Errorf("%v before, and %v after", before.err, after.err)
	}
}

func TestAShortKeyIsRefused(t *testing.T) {
	if identity(t, "", "pages-0", Version).Key.Check() == nil {
		t.Error("an empty key passes")
	}
}

func TestDataMessagesAndThenAStream(t *testing.T) {
	id := identity(t, sharedKey, "pages-0", Version)
	client, server := meet(t, id, id)
	data := bytes.Repeat([]byte("0123456"), 3*maxDataBytes/7)
	go func() {
		_, _ = client.conn.Data().Write(nil)
		_, _ = client.conn.Data().Write(data)
		_ = Send(client.conn, "message")
		_, _ = io.WriteString(client.conn.Stream(), "stream")
		_ = client.conn.CloseWrite()
	}()

	var got bytes.Buffer
	message, err := Receive[string](server.conn, &got)
	rest, _ := io.ReadAll(server.conn.Stream())
	if err != nil || message != "message" || !bytes.Equal(got.Bytes(), data) || string(rest) != "stream" {
		t.Errorf("got %d bytes, %q, %q, %v", got.Len(), message, rest, err)
	}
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
