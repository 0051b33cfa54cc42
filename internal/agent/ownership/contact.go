package ownership

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/netip"
	"slices"
	"strings"
	"syscall"
	"time"
)

// A pod asks DNS every contactInterval, and sooner while it is in doubt.
const contactInterval, contactRetry = 10 * time.Second, time.Second

// keepContact runs for the pod's life.
func (p *Pod) keepContact() {
	directory := p.options.Directory
	for p.life.Err() == nil {
		ctx, cancel := context.WithTimeout(p.life, 2*surveyTimeout)
		listed, err := directory.Resolve(ctx, directory.Hosts().Listed)
		cancel()

		wait := contactInterval
		p.mutex.Lock()
		if isSilence(err) {
			p.contact.Silence(time.Now())
		} else {
			p.contact.Reply(slices.Equal(listed, []netip.Addr{directory.IP()}), time.Now())
		}
		p.followContact()
		if p.suspended || isSilence(err) {
			wait = contactRetry
		}
		p.mutex.Unlock()
		rest(p.life, wait)
	}
}

// followContact needs the lock.
func (p *Pod) followContact() {
	if cutOff := p.contact.CutOff(); cutOff != p.suspended {
		p.suspended = cutOff
		p.options.Relay.Suspend(cutOff)
		slog.Warn("The pod serves nothing while it may have been replaced, as on a node that is cut off", "cutOff", cutOff)
	}
}

// isSilence holds if a query has reached nobody. DNS that is only down refuses it, since its Service has no endpoint.
// The resolver keeps just the text of a socket's error.
func isSilence(err error) bool {
	dns, ok := errors.AsType[*net.DNSError](err)
	return ok && (dns.IsTimeout || strings.HasSuffix(dns.Err, syscall.EHOSTUNREACH.Error()) ||
		strings.HasSuffix(dns.Err, syscall.ENETUNREACH.Error()))
}
