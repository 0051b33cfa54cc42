package sidecar

import (
	"bytes"
	"io"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/internal/agent/secret"
	"github.com/example/memcached-operator/internal/contract/credentials"
)

func FuzzSASLRequest(f *testing.F) {
	const name, password = "\x00\x03app", "\x00\x06secret"
	for _, seed := range []string{
		name + password + "\x00\x01s\x00\x01r", name + password + "\x00\x01s", name + "\x00\x00\x00\x00\x00\x00", "\xff\xff",
	} {
		f.Add(seed)
	}
	checker := &secret.Logins{}
	NewWithT(f).Expect(checker.Stage(credentials.Data{
		credentials.UsernameKey: []byte("app"), credentials.PasswordKey: []byte("secret"),
	})).To(Succeed())
	f.Fuzz(func(t *testing.T, request string) {
		var reply bytes.Buffer
		answerSASL(struct {
			io.Reader
			io.Writer
		}{strings.NewReader(request), &reply}, checker)
		if strings.HasPrefix(request, name+password) {
			NewWithT(t).Expect(reply.String()).To(BeElementOf("", "\x00\x02OK"))
		} else {
			NewWithT(t).Expect(reply.String()).To(BeElementOf("", "\x00\x02NO"))
		}
	})
}
