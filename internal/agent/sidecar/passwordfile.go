package sidecar

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"syscall"

	"github.com/example/memcached-operator/internal/agent/secret"
	"github.com/example/memcached-operator/internal/agent/shareddir"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/contract/credentials"
	"github.com/example/memcached-operator/internal/memcache"
)

// passwordFile hands memcached the logins for Text auth: the clients', and one of the agent's own, which
// still works when the other has just changed.
type passwordFile struct {
	dir       shareddir.Dir
	memcached *memcache.Kept
}

func keepPasswordFile(secrets secret.Keeper, mount string, memcached *memcache.Kept) error {
	const name = "own-password"
	password, err := secrets.Dir.Read(name)
	if errors.Is(err, fs.ErrNotExist) {
		password = []byte(rand.Text())
		err = secrets.Dir.Write(name, password)
	}
	if err != nil {
		return err
	}
	memcached.Login = memcache.Login{Username: "agent", Password: string(password)}
	return secrets.KeepLogin(mount, passwordFile{secrets.Dir, memcached})
}

func (p passwordFile) Stage(data credentials.Data) error {
	login, err := credentials.ParseLogin(data, true)
	if err != nil {
		return err
	}
	own := p.memcached.Login
	return p.dir.Write(contract.PasswordFile,
		fmt.Appendf(nil, "%s:%s\n%s:%s\n", own.Username, own.Password, login.Username, login.Password))
}

// Activate sends the signal that is memcached's only way to reload the file. The pod's containers share
// their process IDs for it.
func (p passwordFile) Activate() error {
	stats, err := p.memcached.Ask("stats")
	if err != nil {
		return secret.ErrUnreachable
	}
	var pid int
	if _, err := fmt.Sscanf(string(stats), "STAT pid %d", &pid); err != nil || pid <= 1 {
		return errors.New("memcached's process is out of the agent's reach; the pod needs shareProcessNamespace")
	}
	return syscall.Kill(pid, syscall.SIGHUP)
}
