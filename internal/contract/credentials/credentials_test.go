package credentials_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/internal/contract/credentials"
)

func login(username, password string) credentials.Data {
	return credentials.Data{"username": []byte(username), "password": []byte(password)}
}

func TestALoginThatCannotWorkIsRefusedWithItsCause(t *testing.T) {
	for _, c := range []struct{ username, password, sasl, text string }{
		{"app", `a:b"c'd`, "", ""},
		{"app", "two words", "", "password holds a space"},
		{"a:b", "hunter2", "", "username holds a colon"},
		{"app", strings.Repeat("x", 250), "", ""},
		{"app", strings.Repeat("x", 251), "more than 253 bytes", "more than 253 bytes"},
		{"app", "hunter2\n", "password ends with a line break", "password ends with a line break"},
		{"app\r\n", "hunter2", "username ends with a line break", "username ends with a line break"},
		{"app", "\ufeffhunter2", "byte order mark", "byte order mark"},
		{"app", "hunter2\nagent:x", "control character", "control character"},
		{"app ", "hunter2", "username holds a space", "username holds a space"},
		{"app", "", "the key password is missing", "the key password is missing"},
		{"", "hunter2", "the key username is missing", "the key username is missing"},
	} {
		for text, want := range map[bool]string{false: c.sasl, true: c.text} {
			g := NewWithT(t)
			got, err := credentials.ParseLogin(login(c.username, c.password), text)
			g.Expect(err == nil && got == credentials.Login{Username: c.username, Password: c.password}).
				To(Equal(want == ""), "%+v, text %v", c, text)
			if want != "" {
				g.Expect(err).To(MatchError(And(ContainSubstring(want), Not(ContainSubstring("hunter2")))))
			}
		}
	}
}

func FuzzLogin(f *testing.F) {
	f.Add("app", "secret", "app", "secret ")
	f.Add("a", "b\nc:d", "c", "d")
	f.Fuzz(func(t *testing.T, username, password, otherName, otherPassword string) {
		got, err := credentials.ParseLogin(login(username, password), true)
		g := NewWithT(t)
		g.Expect(err == nil && got.Digest() == credentials.Login{Username: otherName, Password: otherPassword}.Digest()).
			To(Equal(err == nil && otherName == username && otherPassword == password))
		if err == nil {
			// It must come back whole from a line of the password file, and from a client's two words.
			name, _, _ := strings.Cut(username+":"+password, ":")
			g.Expect(name).To(Equal(username))
			g.Expect(username + password).NotTo(MatchRegexp(`[ \r\n\x00]`))
		}
	})
}

// issue makes a certificate with no name. It is a root if its issuer has none either.
func issue(t *testing.T, bits int, issuer string) (certificate, key string) {
	t.Helper()
	g := NewWithT(t)
	private, err := rsa.GenerateKey(rand.Reader, bits)
	g.Expect(err).NotTo(HaveOccurred())
	template := &x509.Certificate{NotAfter: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)}
	parent := &x509.Certificate{Subject: pkix.Name{CommonName: issuer}}
	der, err := x509.CreateCertificate(rand.Reader, template, parent, private.Public(), private)
	g.Expect(err).NotTo(HaveOccurred())
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})),
		string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(private)}))
}

func TestCertificates(t *testing.T) {
	g := NewWithT(t)
	certificate, key := issue(t, 2048, "")
	weak, weakKey := issue(t, 1024, "")
	intermediate, _ := issue(t, 1024, "root")
	parse := func(certificate, key, ca string, verifiesClients bool) (*credentials.Certificate, error) {
		return credentials.ParseCertificate(
			credentials.Data{"tls.crt": []byte(certificate), "tls.key": []byte(key), "ca.crt": []byte(ca)}, verifiesClients)
	}
	refuses := func(cause string) OmegaMatcher { return MatchError(ContainSubstring(cause)) }

	g.Expect(parse("", key, "", false)).Error().To(refuses("the key tls.crt is missing"))
	g.Expect(parse(certificate, weakKey, "", false)).Error().To(refuses("does not match"))
	g.Expect(parse(key, certificate, "", false)).Error().To(refuses("may have been switched"))
	g.Expect(parse(weak, weakKey, "", false)).Error().To(refuses("too short"))
	g.Expect(parse(certificate, key, "", true)).Error().To(refuses("the key ca.crt is missing"))
	g.Expect(parse(certificate, key, "LS0tLS1CRUdJTg==", false)).Error().To(refuses("ca.crt holds no certificate"))
	g.Expect(parse(certificate, key, intermediate, true)).Error().To(refuses("add the root"))
	g.Expect(parse(certificate, key, intermediate, false)).Error().NotTo(HaveOccurred())

	windows := strings.NewReplacer("\n", "\r\n").Replace
	parsed, err := parse(windows(certificate), windows(key), "Bag Attributes\n"+windows(weakKey+weak), true)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(string(parsed.AuthoritiesPEM())).To(Equal(weak), "a pasted key must not reach the binding")
	g.Expect(parsed.CheckExpiry(time.Date(2029, 12, 31, 0, 0, 0, 0, time.UTC))).To(Succeed())
	g.Expect(parsed.CheckExpiry(time.Date(2030, 1, 2, 0, 0, 0, 0, time.UTC))).To(refuses("expired at 2030-01-01"))
}
