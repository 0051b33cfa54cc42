package transfer

import "io"

// Filling is a Sink or a Merge.
type Filling interface {
	io.Writer
	Sync() error
	Items() (int64, error)
}

// Noting tells which keys a Filling has changed, a page at a time, and only once memcached has carried that out.
type Noting struct {
	Filling
	// Note is also given the bytes that were written for them.
	Note func(keys []string, bytes int) error

	scanner
	keys  []string
	bytes int
}

// Write passes commands on.
func (n *Noting) Write(commands []byte) (written int, err error) {
	for rest := commands; len(rest) > 0; {
		var c command
		if _, c, rest, err = n.next(rest); err != nil {
			return written, err
		}
		if c.line != nil && (len(n.keys) == 0 || n.keys[len(n.keys)-1] != string(c.key)) {
			n.keys = append(n.keys, string(c.key))
		}
		part := commands[written : len(commands)-len(rest)]
		isDue := n.isBetweenCommands() && (len(n.keys) >= pageKeys || n.bytes+len(part) >= pageValueBytes)
		if !isDue && len(rest) > 0 {
			continue
		}
		written, n.bytes = written+len(part), n.bytes+len(part)
		if _, err = n.Filling.Write(part); err == nil && isDue {
			err = n.Sync()
		}
		if err != nil {
			return written, err
		}
	}
	return written, nil
}

// Sync returns once every command has been carried out, and noted.
func (n *Noting) Sync() error {
	keys, bytes := n.keys, n.bytes
	n.keys, n.bytes = nil, 0
	if err := n.Filling.Sync(); err != nil {
		return err
	}
	return n.Note(keys, bytes)
}
