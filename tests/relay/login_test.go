//go:build agent

package relay_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/example/memcached-operator/internal/agent/router"
	"github.com/example/memcached-operator/internal/contract/credentials"
	"github.com/example/memcached-operator/tests/internal/must"
	"github.com/example/memcached-operator/tests/internal/server"
)

var forAlice = router.Options{JudgeLogin: func(login credentials.Digest) (counts, isCurrent bool) {
	return login == credentials.Login{Username: "alice", Password: "s3:cret"}.Digest(), true
}}

// compareLogins has the same talk with memcached and with the relay, for each seed.
func compareLogins(t *testing.T, direct *server.Server, isBinary bool, talk func(*generator, dial) []byte) {
	p := startPod(t, forAlice, server.Unix(t))
	served, refused := 0, 0
	for seed := range 2 * *seeds {
		want := withoutTokens(talk(&generator{Rand: seeded(seed)}, direct.Dial), isBinary)
		expectSame(t, fmt.Sprint("seed ", seed), want, withoutTokens(talk(&generator{Rand: seeded(seed)}, p.dial), isBinary))
		if bytes.Contains(want, []byte("private")) {
			served++
		} else {
			refused++
		}
	}
	if served == 0 || refused == 0 {
		t.Errorf("%d clients were served and %d refused; want some of each", served, refused)
	}
}

func TestTextLoginsGetTheSameReplies(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "logins")
	must.Succeed(t, os.WriteFile(file, []byte("alice:s3:cret\n"), 0o600))
	quirks := hasKnownQuirks(t, server.Unix(t))

	compareLogins(t, server.Unix(t, "-Y", file), false,
		func(g *generator, dial dial) (replies []byte) {
			c := connect(t, dial)
			defer c.Close()
			// One request at a time: before a login, memcached answers only the last of those that it reads at once.
			for range 6 {
				login := pick(g, "alice s3:cret", "alice s3:cret", "alice wrong", "bob s3:cret", "alice", "alice s3")
				other := pick(g, "get secret\r\n", "version\r\n", "flush_all\r\n", "mg secret v\r\n")
				if quirks && g.oneIn(3) {
					login = pick(g, "", " alice  s3:cret more", "alice s3:cret\x00x", "alice\x00 s3:cret", "a\r\nmn")
					other = pick(g, "\r\n", "set a 0 0\r\n", "set a 0 0 x\r\n", "set a 0 0 -1\r\n", "set a 0 0 2\r\nabcd",
						" set a 0 0 +13\nalice s3:cret\r\n", "\x80\x0b\x00\n", "add a 0 0 1\r\n")
				}
				c.send(pick(g, fmt.Sprintf("set x 0 0 %d\r\n%s\r\n", len(login), login), other))
				if replies = append(replies, c.line()...); bytes.HasSuffix(replies, []byte("STORED")) {
					c.ask("ms secret 7 q\r\nprivate\r\nmg secret v\r\n", "VA 7")
					return append(replies, c.line()...)
				}
			}
			return replies
		})
}

// answerSASLAuthd tells memcached's SASL library whether logins are right.
func answerSASLAuthd(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		var fields [4][]byte // username, password, service, realm
		for i := range fields {
			var length uint16
			_ = binary.Read(conn, binary.BigEndian, &length)
			fields[i] = make([]byte, length)
			_, _ = io.ReadFull(conn, fields[i])
		}
		reply := "\x00\x02NO"
		if string(fields[0]) == "alice" && string(fields[1]) == "s3:cret" {
			reply = "\x00\x02OK"
		}
		_, _ = io.WriteString(conn, reply)
		_ = conn.Close()
	}
}

func TestSASLLoginsGetTheSameReplies(t *testing.T) {
	if help, _ := exec.Command(server.Binary(), "-h").Output(); !bytes.Contains(help, []byte("--enable-sasl")) {
		t.Skip("this memcached was built without SASL")
	}
	dir := t.TempDir()
	listener, err := net.Listen("unix", filepath.Join(dir, "mux"))
	must.Succeed(t, err)
	defer listener.Close()
	go answerSASLAuthd(listener)
	config := fmt.Sprintf("mech_list: plain\npwcheck_method: saslauthd\nsaslauthd_path: %s\n", listener.Addr())
	must.Succeed(t, os.WriteFile(filepath.Join(dir, "memcached.conf"), []byte(config), 0o600))
	t.Setenv("SASL_CONF_PATH", dir)

	compareLogins(t, server.Unix(t, "-S"), true,
		func(g *generator, dial dial) []byte {
			var stream []byte
			const right = "\x00alice\x00s3:cret"
			for range 1 + g.IntN(4) {
				message := pick(g, right, right, right, "alice"+right, "bob"+right, right+"\x00", "\x00alice\x00wrong",
					"\x00alice\x00", "\x00\x00", "alice", "")
				mechanism := pick(g, "PLAIN", "PLAIN", "PLAIN", "plain", "CRAM-MD5", strings.Repeat("M", 33))
				auth := packet{opcode: pick[byte](g, 0x21, 0x21, 0x22), key: mechanism, value: message}
				stream = append(stream, pick(g, auth, auth, auth, packet{opcode: 0x20}, packet{opcode: 0x0b}).bytes()...)
			}
			set := packet{opcode: 0x11, extras: strings.Repeat("\x00", 8), key: "secret", value: "private"}
			stream = slices.Concat(stream, pick(g, set, set, noop, packet{opcode: 0xff}).bytes(),
				set.bytes(), packet{key: "secret"}.bytes())
			return exchange(t, dial, stream, g.Rand)
		})
}

func TestBothKindsOfLoginWorkOnOnePort(t *testing.T) {
	t.Parallel()
	s := server.Unix(t)
	p, direct := startPod(t, forAlice, s), connect(t, s.Dial)
	for _, c := range []struct{ login, change []byte }{
		{[]byte("set x 0 0 13\r\nalice s3:cret\r\n"), []byte("delete secret\r\n")},
		{
			packet{opcode: 0x21, key: "PLAIN", value: "\x00alice\x00s3:cret"}.bytes(),
			packet{opcode: 0x04, key: "secret"}.bytes(),
		},
	} {
		direct.ask("ms secret 1\r\n1\r\n", "HD")
		if refusal := exchange(t, p.dial, c.change, nil); !bytes.Contains(bytes.ToLower(refusal), []byte("auth")) {
			t.Errorf("with no login, %q got %q", c.change, refusal)
		}
		direct.ask("mg secret\r\n", "HD")
		exchange(t, p.dial, slices.Concat(c.login, c.change), nil)
		direct.ask("mg secret\r\n", "EN")
	}
}
