package memcached

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/operator/kube"
	"github.com/example/memcached-operator/internal/operator/plan"
	"github.com/example/memcached-operator/internal/operator/resources"
)

// lookUpsAtOnce covers the stubs of a cache of three shards.
const lookUpsAtOnce = 10

// observe gathers all that a plan depends on. It changes nothing but a missing spec.replicas.
func (r *Reconciler) observe(ctx context.Context, cache kube.Decoded[cachev1.Memcached]) (*plan.Snapshot, error) {
	s := plan.NewSnapshot(cache.Object, cache.Unreadable, r.Defaults, time.Now())
	if err := r.readInformers(ctx, s); err != nil {
		return nil, err
	}
	if err := r.readRefusals(ctx, s); err != nil {
		return nil, err
	}
	if s.Cache.Spec.Replicas == nil && cache.Unreadable == nil {
		if err := r.fillInReplicas(ctx, s); err != nil {
			return nil, err
		}
	}
	r.secretWatches.follow(client.ObjectKeyFromObject(s.Cache), s.SecretNames()...)
	s.Refusal = r.inquire(ctx, s)
	if err := r.lookUp(ctx, s, s.SoughtToFreeze); err != nil {
		return nil, err
	}
	s.Refusal = cmp.Or(s.Refusal, r.readSecrets(ctx, s))
	return s, r.findDrift(ctx, s)
}

func (r *Reconciler) readInformers(ctx context.Context, s *plan.Snapshot) (err error) {
	name := client.ObjectKeyFromObject(s.Cache)
	s.Heard, s.Recent, s.HasPodMonitors = r.agents.Heard(name), r.recent.of(name), r.podMonitors.served()
	s.NewKey, s.SeenKeys = make([]byte, plan.KeyBytes), r.recent.keysOf(name)
	_, _ = rand.Read(s.NewKey) // never fails
	if s.Pods, s.RouterPods, err = r.pods.of(ctx, name); err != nil {
		return err
	}
	if s.Orphans, err = r.list(ctx, resources.Kinds(), name.Namespace, orphanOf(name.Name)); err != nil {
		return err
	}
	if s.Policies, err = r.othersPolicies(ctx, name.Namespace); err != nil {
		return err
	}
	if other, is := resources.CacheOfShardName(name.Name); is {
		err := r.Cached.Get(ctx, client.ObjectKey{Namespace: name.Namespace, Name: other}, kube.Untyped(kube.MemcachedKind))
		s.NamesAShard = err == nil
		if client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	kinds := resources.Kinds()
	if s.HasPodMonitors {
		kinds = append(kinds, resources.PodMonitorKind())
	}
	owned, err := r.list(ctx, kinds, name.Namespace, string(s.Cache.UID))
	for _, object := range owned {
		s.Add(object)
	}
	return err
}

// list returns the objects that the index byOwner has under a value.
func (r *Reconciler) list(
	ctx context.Context, kinds []resources.Kind, namespace, owner string,
) (all []client.Object, _ error) {
	for _, kind := range kinds {
		err := r.Cached.List(ctx, kind.List,
			client.InNamespace(namespace), client.UnsafeDisableDeepCopy, client.MatchingFields{byOwner: owner})
		if err != nil {
			return nil, err
		}
		err = meta.EachListItem(kind.List, func(o runtime.Object) error {
			all = append(all, o.(client.Object))
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

// inquire asks the API server whether the spec can be followed.
func (r *Reconciler) inquire(ctx context.Context, s *plan.Snapshot) error {
	if err := r.readSecrets(ctx, s); err != nil {
		return err
	}
	if err := r.lookUp(ctx, s, s.Sought); err != nil {
		return err
	}
	if err := r.readSecrets(ctx, s); err != nil { // for the revisions that were found
		return err
	}
	if s.NeedsServices() {
		var services corev1.ServiceList
		others := client.MatchingLabelsSelector{Selector: kube.Without(resources.Managed)}
		if err := r.Live.List(ctx, &services, client.InNamespace(s.Cache.Namespace), others); err != nil {
			return fmt.Errorf("listing Services: %w", err)
		}
		s.Services = services.Items
	}
	if trial := s.Trial(); trial != nil {
		return r.tryOut(ctx, trial, s.Owned(trial))
	}
	return nil
}

// readSecrets goes by name: no informer holds users' Secrets.
func (r *Reconciler) readSecrets(ctx context.Context, s *plan.Snapshot) error {
	secrets := map[string]*corev1.Secret{}
	defer s.AddSecrets(secrets)
	for _, name := range s.UnreadSecrets() {
		secret := &corev1.Secret{}
		err := r.Live.Get(ctx, client.ObjectKey{Namespace: s.Cache.Namespace, Name: name}, secret)
		if apierrors.IsNotFound(err) {
			secret = nil
		} else if err != nil {
			return fmt.Errorf("reading Secret %s: %w", name, err)
		}
		secrets[name] = secret
	}
	return nil
}

// lookUp goes on until nothing more is sought.
func (r *Reconciler) lookUp(ctx context.Context, s *plan.Snapshot, sought func() []client.Object) error {
	for stubs := sought(); len(stubs) > 0; stubs = sought() {
		reads, ctx := errgroup.WithContext(ctx)
		reads.SetLimit(lookUpsAtOnce)
		for _, stub := range stubs {
			reads.Go(func() error {
				if err := r.Live.Get(ctx, client.ObjectKeyFromObject(stub), stub); client.IgnoreNotFound(err) != nil {
					return fmt.Errorf("reading %s: %w", resources.KeyOf(stub), err)
				}
				return nil
			})
		}
		if err := reads.Wait(); err != nil {
			return err
		}
		for _, stub := range stubs {
			s.Found(stub)
		}
	}
	return nil
}

func (r *Reconciler) tryOut(ctx context.Context, desired, live client.Object) error {
	change, err := r.applier.Compare(desired, live)
	if change != nil {
		_, err = r.applier.Try(ctx, change)
	}
	// A duplicate is left over from a repair, and a real apply clears it.
	if err == nil || apierrors.HasStatusCause(err, metav1.CauseTypeFieldValueDuplicate) {
		return nil
	}
	return kube.WriteError(resources.KeyOf(desired), err)
}

// findDrift spends a dry run on an edited pod template, since the edit may be a mutating webhook's.
func (r *Reconciler) findDrift(ctx context.Context, s *plan.Snapshot) error {
	s.Drift = map[int]plan.Drift{}
	inTemplate := func(field string) bool { return strings.HasPrefix(field, "spec.template.") }
	for shard, expected := range s.Expected() {
		switch change, err := r.applier.Compare(expected, s.Owned(expected)); {
		case err != nil:
			return err
		case change == nil:
		case !slices.ContainsFunc(change.Drift, inTemplate):
			s.Drift[shard] = plan.Altered
		case s.Paused():
			s.Drift[shard] = plan.Edited
		default:
			// Should the dry run fail, so will the repair, which then reports it.
			if idle, _ := r.applier.Try(ctx, change); !idle {
				s.Drift[shard] = plan.Edited
			}
		}
	}
	return nil
}
