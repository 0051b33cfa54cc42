//go:build agent

package handover_test

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/example/memcached-operator/internal/agent/peer"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/tests/internal/history"
	"github.com/example/memcached-operator/tests/internal/rig"
)

func (tr *trial) overTLS(client *tls.Config, password string) history.Dial {
	return func(ctx context.Context) (net.Conn, error) {
		raw, err := tr.DialPort(ctx, rig.TLSPort)
		if err != nil {
			return nil, err
		}
		conn := tls.Client(raw, client)
		_, _ = io.WriteString(conn, set("login", "shop "+password)+"\r\n")
		if reply, err := bufio.NewReader(conn).ReadString('\n'); reply != "STORED\r\n" {
			_ = conn.Close()
			return nil, fmt.Errorf("logging in: %q, %w", reply, err)
		}
		return conn, nil
	}
}

// secured has a spec ask for a client's certificate, and for the password "first".
func secured(t *testing.T, spec *rig.Spec) (client *tls.Config, tlsDir, authDir string) {
	t.Helper()
	secret, client := rig.SelfSigned(t)
	tlsDir = rig.Mount(t, t.TempDir(), secret)
	authDir = rig.Mount(t, t.TempDir(), map[string]string{"username": "shop", "password": "first"})
	spec.Agent = func(o *contract.Options) {
		o.TLSDir, o.RequireClientCert, o.AuthDir, o.AuthProtocol = tlsDir, true, authDir, contract.Text
		host, _, _ := net.SplitHostPort(o.Clients.Listen)
		o.Clients.Listen, o.Clients.ListenTLS = "", fmt.Sprint(host, ":", rig.TLSPort)
	}
	return client, tlsDir, authDir
}

func TestTLSWithATextLogin(t *testing.T) {
	spec := usual()
	client, tlsDir, authDir := secured(t, &spec)
	tr := beginIdle(t, spec)
	tr.dial = tr.overTLS(client, "first")
	tr.fill(&history.Stock{Keys: *stockKeys})
	tr.wasSmooth(tr.endsOn(tr.Roll(spec), whole), 1)

	admits := func(client *tls.Config, password string) bool {
		conn, err := tr.overTLS(client, password)(t.Context())
		return err == nil && conn.Close() == nil
	}
	anonymous := client.Clone()
	anonymous.Certificates = nil
	if admits(client, "wrong") || admits(anonymous, "first") {
		t.Error("the successor admits a wrong password, or a client with no certificate")
	}

	secret, renewed := rig.SelfSigned(t)
	rig.Mount(t, tlsDir, secret)
	rig.Mount(t, authDir, map[string]string{"password": "second"})
	tr.Await("both Secrets are reloaded", func() bool { return admits(renewed, "second") })
	outdated := renewed.Clone()
	outdated.Certificates = client.Certificates
	if admits(renewed, "first") || admits(outdated, "second") {
		t.Error("the last password or the last authority still works")
	}
}

func TestASASLConnectionMovesWithNoSecondLogin(t *testing.T) {
	const getOp, setOp, saslOp = 0x00, 0x01, 0x21
	authDir := rig.Mount(t, t.TempDir(), map[string]string{"username": "shop", "password": "p w"})
	spec := usual()
	spec.Agent = func(o *contract.Options) { o.AuthDir, o.AuthProtocol = authDir, contract.SASL }
	tr := beginIdle(t, spec)
	logIn := func(pod *rig.Pod, password string) (net.Conn, bool) {
		conn, err := pod.Dial(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = conn.Close() })
		status, _ := askBinary(t, conn, saslOp, nil, "PLAIN", "\x00shop\x00"+password)
		return conn, status == 0
	}

	moved, _ := logIn(tr.old, "p w")
	askBinary(t, moved, setOp, make([]byte, 8), "before", "1")
	spec.NeverReady = true
	successor := tr.Roll(spec)
	tr.old.AwaitLog("Handed the shard over")
	askBinary(t, moved, setOp, make([]byte, 8), "after", "2")

	direct, _ := logIn(successor, "p w")
	for key, want := range map[string]string{"before": "1", "after": "2"} {
		if status, got := askBinary(t, direct, getOp, nil, key, ""); status != 0 || got != want {
			t.Errorf("%s is %q, with status %d", key, got, status)
		}
	}
	for _, pod := range []*rig.Pod{tr.old, successor} {
		if _, admitted := logIn(pod, "wrong"); admitted {
			t.Errorf("%s admits a wrong password", pod.IP)
		}
	}
}

func TestAgentsThatCannotTalkWaitUntilTheOldPodIsRetired(t *testing.T) {
	key := rig.NewKey(t)
	for reason, change := range map[contract.Reason]func(*trial, *rig.Spec){
		contract.WrongKey: func(_ *trial, spec *rig.Spec) {
			spec.Agent = func(o *contract.Options) { o.Peers.KeyFile = key }
		},
		contract.OtherVersion: func(tr *trial, spec *rig.Spec) { spec.Program = otherVersion(tr.T) },
	} {
		t.Run(string(reason), func(t *testing.T) {
			tr, spec := begin(t), usual()
			change(tr, &spec)
			successor := tr.Roll(spec)
			tr.stopsAt(successor, reason)
			tr.old.Retire()
			tr.endsOn(successor, empty)
			tr.started(successor, contract.Empty, reason)
		})
	}
}

// otherVersion is the agent, with the next protocol version written over its own.
func otherVersion(t *testing.T) string {
	t.Helper()
	program, err := os.ReadFile(agent)
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "agent")
	// A process started meanwhile would inherit the open file, and make it too busy to run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	next := peer.Version[:len(peer.Version)-1] + "9"
	if err := os.WriteFile(path, bytes.ReplaceAll(program, []byte(peer.Version), []byte(next)), 0o700); err != nil {
		t.Fatal(err)
	}
	return path
}
