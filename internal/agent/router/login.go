package router

import (
	"log/slog"
	"time"

	"github.com/example/memcached-operator/internal/contract/credentials"
)

// complaintInterval spaces the log's lines about failed logins.
const complaintInterval = time.Minute

// logIn is the session's protocol.Login.
func (s *session) logIn(username, password string) bool {
	c, login := s.core, credentials.Login{Username: username, Password: password}.Digest()
	if counts, _ := c.router.options.JudgeLogin(login); counts {
		s.forgetLogin()
		s.login = login
		c.logins[login]++
		return true
	}
	// The username is left out, since people type passwords there.
	c.failedLogins++
	if s.now().Sub(c.complainedAt) >= complaintInterval {
		c.complainedAt = s.now()
		slog.Warn("A client has failed to log in", "failures", c.failedLogins)
	}
	return false
}

func (s *session) forgetLogin() {
	if logins := s.core.logins; logins[s.login] > 1 {
		logins[s.login]--
	} else {
		delete(logins, s.login)
	}
}

// withReplacedLogins counts the sessions that will not get in again once their login has run out.
func (c *core) withReplacedLogins() (sessions int) {
	for login, count := range c.logins {
		if _, isCurrent := c.router.options.JudgeLogin(login); !isCurrent {
			sessions += count
		}
	}
	return sessions
}
