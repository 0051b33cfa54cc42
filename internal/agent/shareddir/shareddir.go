// Package shareddir is the folder that the agent shares with memcached. It outlives both, and ends with the pod.
package shareddir

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/example/memcached-operator/internal/agent/tasks"
)

// conversationTimeout allows for one request to memcached that has to be sent twice.
const conversationTimeout = 6 * time.Second

// Dir is its path.
type Dir string

// Path is that of a file in it.
func (d Dir) Path(name string) string { return filepath.Join(string(d), name) }

// Read returns a file's contents.
func (d Dir) Read(name string) ([]byte, error) { return os.ReadFile(d.Path(name)) }

// Write replaces a file in one step, so that no reader sees a part of it.
func (d Dir) Write(name string, data []byte) error {
	partial := d.Path(name + ".partial")
	if err := os.WriteFile(partial, data, 0o600); err != nil {
		return err
	}
	return os.Rename(partial, d.Path(name))
}

// Serve opens a socket in it, and has the group answer there. No conversation may be long.
func (d Dir) Serve(group *tasks.Group, name string, converse func(io.ReadWriter)) error {
	if err := os.RemoveAll(d.Path(name)); err != nil { // a killed agent leaves its socket behind
		return err
	}
	listener, err := net.Listen("unix", d.Path(name))
	if err != nil {
		return err
	}
	group.Add(func(ctx context.Context) error {
		context.AfterFunc(ctx, func() { _ = listener.Close() })
		for ctx.Err() == nil {
			conn, err := listener.Accept()
			if err != nil && ctx.Err() == nil {
				return fmt.Errorf("serving %s: %w", name, err)
			} else if err == nil {
				go func() {
					defer conn.Close()
					_ = conn.SetDeadline(time.Now().Add(conversationTimeout))
					converse(conn)
				}()
			}
		}
		return nil
	})
	return nil
}
