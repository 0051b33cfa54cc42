// Package credentials judges the contents of users' Secrets. The operator and the agent share it, so that
// both accept the same. No error quotes a value.
package credentials

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
)

// The keys of a login's Secret.
const (
	UsernameKey = "username"
	PasswordKey = "password"
)

// maxLoginBytes is what fits, with a colon and a line break, in a line of memcached's password file.
const maxLoginBytes = 253

// Data is the contents of a Secret.
type Data = map[string][]byte

// Login is what clients must present.
type Login struct{ Username, Password string }

// ParseLogin accepts a login that clients can present exactly as it is stored. text is for the Text
// protocol, which has more limits than SASL.
func ParseLogin(data Data, text bool) (Login, error) {
	for _, key := range []string{UsernameKey, PasswordKey} {
		switch value := string(data[key]); {
		case value == "":
			return Login{}, missing(key)
		case strings.HasSuffix(value, "\n"), strings.HasSuffix(value, "\r"):
			return Login{}, fmt.Errorf("%s ends with a line break, which echo and most editors add; "+
				"write it with printf or --from-literal", key)
		case strings.HasPrefix(value, "\ufeff"):
			return Login{}, fmt.Errorf("%s starts with a byte order mark; save it as UTF-8 without one", key)
		case strings.ContainsFunc(value, unicode.IsControl):
			return Login{}, fmt.Errorf("%s holds a control character; use printable text", key)
		}
	}
	login := Login{Username: string(data[UsernameKey]), Password: string(data[PasswordKey])}
	if err := login.check(text); err != nil {
		return Login{}, err
	}
	return login, nil
}

func (l Login) check(text bool) error {
	switch {
	case strings.ContainsFunc(l.Username, unicode.IsSpace):
		return errors.New("username holds a space; remove it")
	case len(l.Username)+len(l.Password) > maxLoginBytes:
		return fmt.Errorf("username and password have more than %d bytes together; shorten them", maxLoginBytes)
	case text && strings.Contains(l.Username, ":"):
		return errors.New("username holds a colon, which the Text protocol cannot store; remove it, or use SASL")
	case text && strings.Contains(l.Password, " "):
		return errors.New("password holds a space, which the Text protocol cannot send; remove it, or use SASL")
	}
	return nil
}

func missing(key string) error {
	return fmt.Errorf("the key %s is missing or empty; add it", key)
}
