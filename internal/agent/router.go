package agent

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/example/memcached-operator/internal/agent/httpserver"
	"github.com/example/memcached-operator/internal/agent/peer"
	"github.com/example/memcached-operator/internal/contract"
)

// wireRouter is for a pod with no memcached.
func wireRouter(p process) (command, error) {
	given := p.options.Peers
	if given.Cache == "" || given.LayoutFile == "" {
		return command{}, errors.New("a router needs --cache and --layout-file")
	}
	name := peer.Name{Namespace: os.Getenv(contract.PodNamespaceVariable), Cache: given.Cache, Shard: peer.NoShard}
	directory, err := newDirectory(given, name)
	if err != nil {
		return command{}, err
	}
	path, err := newDataPath(p, directory)
	if err != nil {
		return command{}, err
	}
	followLayout(p, path.router.Learn)

	report := func(notice contract.Notice) contract.Report {
		return path.report(notice, contract.Report{Serving: path.router.Ready()})
	}
	run := func(stop context.Context) error {
		<-stop.Done()
		time.Sleep(given.Linger) // kube-proxy has yet to move on
		path.drain(timing(given).Stall())
		return nil
	}
	ready := func(context.Context) bool { return path.router.Ready() }
	return command{ready: ready, respond: path.awaitLoops, run: run},
		serveOperator(p, directory, httpserver.Operator{Report: report})
}
