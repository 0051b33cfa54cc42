package plugin

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/agent/transfer"
	"github.com/example/memcached-operator/internal/contract/credentials"
	"github.com/example/memcached-operator/internal/memcache"
	"github.com/example/memcached-operator/internal/operator/released"
	"github.com/example/memcached-operator/internal/operator/resources"
)

var errNoPod = errors.New("no pod is ready")

// cache is a Memcached as it stands.
type cache struct {
	cluster
	*cachev1.Memcached
	// shards follow the status. servers are what clients connect to: those shards, or else any one router.
	shards, servers []server
	login           memcache.Login
	tls             *tls.Config
}

// server has its ready pods, the one that holds the contents first.
type server struct {
	name, address string
	pods          []corev1.Pod
}

func (o *options) openCache(ctx context.Context, in cluster, name string) (*cache, error) {
	c := &cache{cluster: in, Memcached: &cachev1.Memcached{}}
	if err := c.get(ctx, "memcacheds", name[strings.LastIndex(name, "/")+1:], c.Memcached); err != nil {
		return nil, err
	}
	if err := c.findServers(ctx); err != nil {
		return nil, err
	}
	if c.Spec.TLS == nil && c.Spec.Auth == nil || c.Status.Binding == nil {
		return c, nil
	}
	return c, c.readBinding(ctx, o.certFile, o.keyFile)
}

func (c *cache) hasOneAddress() bool {
	return c.Status.Sharding == cachev1.ShardingServer || c.Status.Sharding == "" && c.Spec.Router != nil
}

// needsAgents fails unless each pod has today's agent in front of its memcached.
func needsAgents(pods []corev1.Pod) error {
	for _, pod := range pods {
		switch {
		case isBare(&pod):
			return fmt.Errorf("%s is bare memcached; this needs spec.rollout.strategy: Handover", pod.Name)
		case !released.AgentOf(&pod).KnowsItself():
			return fmt.Errorf("%s is from an earlier release; restart the cache, by the annotation %s", pod.Name,
				cachev1.RestartedAtAnnotation)
		}
	}
	return nil
}

func isBare(pod *corev1.Pod) bool {
	return pod.Labels[cachev1.RouterLabel] == "" && !resources.HandsOver(pod.Labels)
}

// serverOf is one of the cache's pods, as if clients knew no other.
func (c *cache) serverOf(pod corev1.Pod) server {
	s := server{name: pod.Name, pods: []corev1.Pod{pod}}
	if shard, _ := strconv.Atoi(pod.Labels[cachev1.ShardLabel]); len(c.Status.Servers) > 0 {
		s.address = c.Status.Servers[min(shard, len(c.Status.Servers)-1)]
	}
	return s
}

func (c *cache) findServers(ctx context.Context) error {
	pods, err := c.readyPods(ctx, labels.Set{cachev1.NameLabel: c.Name})
	if err != nil {
		return err
	}
	c.shards = nil
	for i, status := range c.Status.Shards {
		shard := server{name: status.Name}
		for _, pod := range pods {
			if pod.Name == status.Pod {
				shard.pods = slices.Insert(shard.pods, 0, pod)
			} else if pod.Labels[cachev1.ShardLabel] == strconv.Itoa(i) && pod.DeletionTimestamp == nil {
				shard.pods = append(shard.pods, pod)
			}
		}
		if i < len(c.Status.Servers) {
			shard.address = c.Status.Servers[i]
		}
		c.shards = append(c.shards, shard)
	}
	c.servers = c.shards
	if c.hasOneAddress() && len(c.Status.Servers) > 0 {
		var routers []corev1.Pod
		routers, err = c.readyPods(ctx, labels.Set{cachev1.RouterLabel: c.Name})
		pods = slices.DeleteFunc(append(routers, pods...), func(pod corev1.Pod) bool { return pod.DeletionTimestamp != nil })
		c.servers = []server{{name: c.Name, address: c.Status.Servers[0], pods: pods[:min(len(pods), 1)]}}
	}
	return err
}

func (c *cache) readBinding(ctx context.Context, certFile, keyFile string) (err error) {
	var binding corev1.Secret
	if err := c.get(ctx, "secrets", c.Status.Binding.Name, &binding); err != nil {
		return err
	}
	c.login = memcache.Login{
		Binary:   string(binding.Data["auth-protocol"]) == string(cachev1.AuthSASL),
		Username: string(binding.Data[credentials.UsernameKey]), Password: string(binding.Data[credentials.PasswordKey]),
	}
	if string(binding.Data["tls"]) != "true" {
		return nil
	}
	c.tls = &tls.Config{}
	if authority := binding.Data[credentials.AuthorityKey]; len(authority) > 0 {
		c.tls.RootCAs = x509.NewCertPool()
		c.tls.RootCAs.AppendCertsFromPEM(authority)
	}
	if c.Spec.TLS == nil || !c.Spec.TLS.RequireClientCert {
		return nil
	}
	if certFile == "" || keyFile == "" {
		return errors.New("the cache has tls.requireClientCert; give --cache-cert and --cache-key")
	}
	certificate, err := tls.LoadX509KeyPair(certFile, keyFile)
	c.tls.Certificates = []tls.Certificate{certificate}
	return err
}

// connect is in the protocol that the binding names.
func (c *cache) connect(ctx context.Context, s server) (*memcache.Conn, error) {
	conn, err := c.dialServer(ctx, s)
	if err != nil {
		return nil, err
	}
	return memcache.Open(conn, c.login, patience)
}

// inText is a server in the one protocol that lists keys. An agent takes a login in either.
func (c *cache) inText(s server) (transfer.Server, error) {
	login := c.login
	if login.Binary && len(s.pods) > 0 && isBare(&s.pods[0]) {
		return transfer.Server{}, errors.New("bare memcached with SASL cannot list its keys; " +
			"this needs spec.auth.protocol: Text, or spec.rollout.strategy: Handover")
	}
	login.Binary = false
	return transfer.Server{
		Stall: patience, Login: login, Connect: func(ctx context.Context) (net.Conn, error) { return c.dialServer(ctx, s) },
	}, nil
}

// dialServer is to its first pod.
func (c *cache) dialServer(ctx context.Context, s server) (net.Conn, error) {
	host, port, err := net.SplitHostPort(s.address)
	if len(s.pods) == 0 || err != nil {
		return nil, errNoPod
	}
	number, _ := strconv.Atoi(port)
	conn, err := c.dial(ctx, s.pods[0].Name, number)
	if err != nil {
		return nil, err
	}
	if c.tls != nil {
		config := c.tls.Clone()
		config.ServerName = host
		conn = tls.Client(conn, config)
	}
	return conn, nil
}

// with names the server in any error.
func (c *cache) with(ctx context.Context, s server, use func(*memcache.Conn) error) error {
	opened, err := c.connect(ctx, s)
	if err == nil {
		defer opened.Close()
		err = use(opened)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", s.name, err)
	}
	return nil
}
