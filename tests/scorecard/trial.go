package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/bradfitz/gomemcache/memcache"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1 "github.com/example/memcached-operator/api/v1"
)

const (
	key = "scorecard"

	// Longer than the lease of an operator that has just been killed.
	noticePatience = 30 * time.Second
	// Long enough to pull memcached's image.
	patience = 2 * time.Minute
)

var errNoOperator = errors.New("no operator has looked at the cache")

// trial takes one cache through its life.
type trial struct {
	client client.Client
	steps  io.Writer
	cache  cachev1.Memcached
}

// run creates a cache of two shards, uses it, and deletes it.
func (t *trial) run(ctx context.Context, namespace string, use func(context.Context) error) (err error) {
	t.cache.ObjectMeta = metav1.ObjectMeta{Namespace: namespace, GenerateName: "scorecard-"}
	t.cache.Spec.Replicas = new(int32(2))
	if err := t.client.Create(ctx, &t.cache); meta.IsNoMatchError(err) {
		return fmt.Errorf("%w: %w", errNoOperator, err)
	} else if err != nil {
		return fmt.Errorf("creating a Memcached: %w", err)
	}
	fmt.Fprintf(t.steps, "Created Memcached %s with 2 shards\n", t.cache.Name)
	defer func() { err = errors.Join(err, t.remove(ctx)) }()

	if err := within(noticePatience, func() error { return t.noticed(ctx) }); err != nil {
		return err
	}
	return use(ctx)
}

// scaleBehindOneAddress expects the keys that were set at the cache's one address to outlive a scaling.
func (t *trial) scaleBehindOneAddress(ctx context.Context) error {
	servers, err := t.await(ctx, 2)
	if err != nil {
		return err
	}
	if len(servers) != 1 {
		return fmt.Errorf("a default cache has the addresses %v", servers)
	}
	onKeys := func(command func(*memcache.Client, string) error) func(*memcache.Client, string) error {
		return func(cache *memcache.Client, _ string) (err error) {
			for i := 0; i < 100 && err == nil; i++ {
				err = command(cache, fmt.Sprint("key-", i))
			}
			return err
		}
	}
	err = t.onEach(servers, "Set 100 keys", onKeys(func(cache *memcache.Client, key string) error {
		return cache.Set(&memcache.Item{Key: key})
	}))
	if err = cmp.Or(err, t.scale(ctx, 3)); err == nil {
		_, err = t.await(ctx, 3)
	}
	if err != nil {
		return err
	}
	return t.onEach(servers, "All outlived the scaling", onKeys(func(cache *memcache.Client, key string) error {
		_, err := cache.Get(key)
		return err
	}))
}

// scaleShards expects each shard to keep its address and its own key.
func (t *trial) scaleShards(ctx context.Context) error {
	first, err := t.await(ctx, 2)
	if err != nil {
		return err
	}
	if err := t.onEach(first, "Set and got a key", set, get); err != nil {
		return err
	}

	if err := t.scale(ctx, 3); err != nil {
		return err
	}
	second, err := t.await(ctx, 3)
	if err != nil {
		return err
	}
	if !slices.Equal(second[:2], first) {
		return fmt.Errorf("scaling changed the addresses from %v to %v", first, second)
	}
	if err := t.onEach(first, "The key outlived the scaling", get); err != nil {
		return err
	}
	return t.onEach(second[2:], "Set and got a key", set, get)
}

func (t *trial) read(ctx context.Context) error {
	return t.client.Get(ctx, client.ObjectKeyFromObject(&t.cache), &t.cache)
}

func (t *trial) noticed(ctx context.Context) error {
	if err := t.read(ctx); err != nil {
		return err
	}
	if t.cache.Status.ObservedGeneration < 1 {
		return errNoOperator
	}
	return nil
}

// await returns the cache's addresses once it is READY with a number of shards.
func (t *trial) await(ctx context.Context, shards int) ([]string, error) {
	err := within(patience, func() error {
		if err := t.read(ctx); err != nil {
			return err
		}
		status := t.cache.Status
		if status.ServiceState == cachev1.StateReady && len(status.Shards) == shards {
			return nil
		}
		why := "it has no Ready condition"
		if ready := meta.FindStatusCondition(status.Conditions, cachev1.ConditionReady); ready != nil {
			why = ready.Message
		}
		return fmt.Errorf("the cache is %s with %d of %d shards: %s", status.ServiceState, status.ReadyReplicas, shards, why)
	})
	return slices.Clone(t.cache.Status.Servers), err
}

func (t *trial) scale(ctx context.Context, shards int) error {
	patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec":{"replicas":%d}}`, shards))
	reply := client.WithSubResourceBody(&autoscalingv1.Scale{})
	if err := t.client.SubResource("scale").Patch(ctx, &t.cache, patch, reply); err != nil {
		return fmt.Errorf("scaling to %d shards: %w", shards, err)
	}
	fmt.Fprintf(t.steps, "Scaled to %d shards\n", shards)
	return nil
}

// remove deletes the cache in the foreground, so that it is gone only once all that it owned is.
func (t *trial) remove(ctx context.Context) error {
	if err := t.client.Delete(ctx, &t.cache, client.PropagationPolicy(metav1.DeletePropagationForeground)); err != nil {
		return fmt.Errorf("deleting the cache: %w", err)
	}
	err := within(patience, func() error {
		if err := t.read(ctx); err != nil {
			return client.IgnoreNotFound(err)
		}
		return errors.New("the deleted cache is still there")
	})
	if err == nil {
		fmt.Fprintln(t.steps, "Deleted the cache")
	}
	return err
}

// onEach runs commands on each server. It retries, since a new Service takes a moment to reach DNS and the proxy.
func (t *trial) onEach(servers []string, done string, commands ...func(*memcache.Client, string) error) error {
	for _, server := range servers {
		var list memcache.ServerList
		if err := within(patience, func() error { return list.SetServers(server) }); err != nil {
			return err
		}
		shard := memcache.NewFromSelector(&list)
		shard.Timeout = 5 * time.Second
		defer shard.Close()
		if err := within(patience, shard.Ping); err != nil {
			return fmt.Errorf("%s: %w", server, err)
		}
		for _, command := range commands {
			if err := command(shard, server); err != nil {
				return fmt.Errorf("%s: %w", server, err)
			}
		}
		fmt.Fprintf(t.steps, "%s on %s\n", done, server)
	}
	return nil
}

// set stores the shard's own address, so that get notices two addresses that lead to one server.
func set(shard *memcache.Client, server string) error {
	return shard.Set(&memcache.Item{Key: key, Value: []byte(server)})
}

func get(shard *memcache.Client, server string) error {
	item, err := shard.Get(key)
	if err == nil && string(item.Value) != server {
		return fmt.Errorf("got the value that was set on %s", item.Value)
	}
	return err
}

// within retries until an attempt succeeds, or returns the last error.
func within(limit time.Duration, attempt func() error) error {
	var last error
	succeeds := func(context.Context) (bool, error) {
		last = attempt()
		return last == nil, nil
	}
	if wait.PollUntilContextTimeout(context.Background(), 250*time.Millisecond, limit, true, succeeds) != nil {
		return fmt.Errorf("after %s: %w", limit, last)
	}
	return nil
}
