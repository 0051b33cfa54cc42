// Package sidecar does for a bare memcached what it cannot do alone: it checks passwords, and has it reload Secrets.
package sidecar

import (
	"github.com/example/memcached-operator/internal/agent/exporter"
	"github.com/example/memcached-operator/internal/agent/secret"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/memcache"
)

// Start writes all that memcached needs to start, and gives the keeper's tasks the rest. It fails unless every Secret
// is usable, so that a fault never leaves a server open.
func Start(options contract.Options, secrets secret.Keeper, memcached *memcache.Kept) (err error) {
	switch {
	case options.AuthDir == "":
	case options.AuthProtocol == contract.Text:
		err = keepPasswordFile(secrets, options.AuthDir, memcached)
	default:
		err = serveSASL(secrets, options.AuthDir)
	}
	if err == nil && options.TLSDir != "" {
		files := &certificateFiles{dir: secrets.Dir, memcached: memcached}
		err = secrets.KeepCertificate(options.TLSDir, options.RequireClientCert, files)
	}
	if err != nil {
		return err
	}
	return exporter.Exporter{Memcached: memcached}.Start(secrets.Tasks, secrets.Dir, secrets.Metrics)
}
