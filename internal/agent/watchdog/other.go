//go:build !linux

package watchdog

import (
	"errors"
	"net"
)

func killPeer(*net.UnixConn) error { return errors.ErrUnsupported }

// Conceal needs Linux.
func Conceal() error { return errors.ErrUnsupported }
