package agents

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/operator/plan/rollout"
	"github.com/example/memcached-operator/internal/operator/released"
)

const (
	requestTimeout = 5 * time.Second
	// maxReplyBytes bounds what a pod can cost the operator.
	maxReplyBytes = 1 << 20
)

// client keeps its connection to one agent, since a forwarded one costs the API server and the kubelet a handshake.
type client struct {
	ways  Ways
	cache types.NamespacedName
	// keys returns the cache's, the newest first.
	keys     func() [][]byte
	conn     io.ReadWriteCloser
	refusals int
	// wasDirect means that the direct way has worked.
	wasDirect bool
}

// timeout is short for a router that is listened to, since its clients fail until it is given up.
func (c *client) timeout(q rollout.Question) time.Duration {
	if q.Listen && q.Notice.Roster == nil && c.wasDirect {
		return directTimeout
	}
	return requestTimeout
}

func (c *client) ask(ctx context.Context, q rollout.Question) (report contract.Report, err error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout(q))
	defer cancel()
	if !q.Agent.TakesNotices() {
		page, err := c.request(ctx, q, contract.HTTPPort, http.MethodGet, "/metrics", nil)
		if err != nil {
			return report, err
		}
		return released.ReportFromMetrics(page)
	}
	notice, err := json.Marshal(q.Notice)
	if err != nil {
		return report, err
	}
	reply, err := c.request(ctx, q, contract.OperatorPort, http.MethodPost, contract.ReportPath, notice)
	if err == nil {
		err = json.Unmarshal(reply, &report)
	}
	return report, err
}

func (c *client) await(ctx context.Context, q rollout.Question, await contract.Await) error {
	ctx, cancel := context.WithTimeout(ctx, await.Within+requestTimeout)
	defer cancel()
	body, err := json.Marshal(await)
	if err == nil {
		_, err = c.request(ctx, q, contract.OperatorPort, http.MethodPost, contract.AwaitPath, body)
	}
	return err
}

func (c *client) request(
	ctx context.Context, q rollout.Question, port int, method, path string, body []byte,
) (reply []byte, err error) {
	if c.conn == nil {
		conn, err := c.dial(ctx, q, port)
		if err != nil {
			return nil, err
		}
		c.conn = conn
	}
	conn := c.conn
	stop := context.AfterFunc(ctx, func() { _ = conn.Close() })
	defer func() {
		if inTime := stop(); err != nil || !inTime {
			c.close()
		}
	}()

	request, err := http.NewRequestWithContext(ctx, method, "http://localhost"+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	if err := request.Write(conn); err != nil {
		return nil, err
	}
	response, err := http.ReadResponse(bufio.NewReader(io.LimitReader(conn, maxReplyBytes)), request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the agent answers %.100s", response.Status)
	}
	return io.ReadAll(response.Body)
}

func (c *client) close() {
	if c.conn != nil {
		_ = c.conn.Close()
		c.conn = nil
	}
}
