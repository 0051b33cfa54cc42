package watchdog

import (
	"cmp"
	"errors"
	"net"
	"os"

	"golang.org/x/sys/unix"
)

// killPeer ends the process that listens at the other end. The kubelet then restarts it.
func killPeer(conn *net.UnixConn) error {
	if conn == nil {
		return errors.New("it takes no connection")
	}
	raw, err := conn.SyscallConn()
	if err != nil {
		return err
	}
	var peer *unix.Ucred
	var refused error
	err = raw.Control(func(fd uintptr) {
		peer, refused = unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED)
	})
	if err = cmp.Or(err, refused); err != nil {
		return err
	}
	if peer.Pid <= 1 {
		return errors.New("the pod's containers do not share their processes")
	}
	return unix.Kill(int(peer.Pid), unix.SIGKILL)
}

// Conceal keeps memcached, which sees the agent's process, from reading its memory and its mounted Secrets. Only in a
// container does a process have no parent.
func Conceal() error {
	if os.Getppid() != 0 {
		return nil
	}
	return unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0)
}
