package agents

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/types"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/contract/curve"
	"github.com/example/memcached-operator/internal/operator/plan/rollout"
)

const curvesAtOnce = 16

// CurveReader keeps its connections to one cache's shards, and is for one goroutine at a time.
type CurveReader struct {
	newClient func() *client
	clients   map[types.UID]*client
}

// NewCurveReader goes by the keys that Ask is given for the cache.
func (p *Poller) NewCurveReader(cache types.NamespacedName) *CurveReader {
	return &CurveReader{newClient: func() *client { return p.newClient(cache) }}
}

// Read returns the curve of each pod, and hangs up on any other.
func (r *CurveReader) Read(ctx context.Context, pods []rollout.Question) (curve.Cache, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*requestTimeout)
	defer cancel()
	curves, kept := make(curve.Cache, len(pods)), map[types.UID]*client{}
	var asking errgroup.Group
	asking.SetLimit(curvesAtOnce)
	for i, q := range pods {
		uid := types.UID(q.Notice.UID)
		agent := r.clients[uid]
		if agent == nil {
			agent = r.newClient()
		}
		kept[uid] = agent
		delete(r.clients, uid)
		asking.Go(func() error {
			reply, err := agent.request(ctx, q, contract.OperatorPort, http.MethodGet, curve.Path, nil)
			if err != nil {
				return fmt.Errorf("asking %s: %w", q.Pod.Name, err)
			}
			return json.Unmarshal(reply, &curves[i])
		})
	}
	r.Close()
	r.clients = kept
	if err := asking.Wait(); err != nil {
		return nil, err
	}
	return curves, nil
}

// Close hangs up on all.
func (r *CurveReader) Close() {
	for _, agent := range r.clients {
		agent.close()
	}
}
