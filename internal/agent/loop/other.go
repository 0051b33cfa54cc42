//go:build !linux

package loop

import (
	"errors"
	"net"
)

// These let the agent compile, and its core be tested, on a developer's machine. It runs only on Linux.

// Start needs Linux.
func Start() (*Loop, error) { return nil, errors.ErrUnsupported }

// Detach needs Linux.
func Detach(net.Conn) (Socket, error) { return nil, errors.ErrUnsupported }

// Bound needs Linux.
func Bound(*net.TCPListener, int, int) error { return errors.ErrUnsupported }

// DialUnix needs Linux.
func DialUnix(string) (Socket, int64, error) { return nil, 0, errors.ErrUnsupported }
