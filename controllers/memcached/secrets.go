package memcached

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/contract/credentials"
	"github.com/example/memcached-operator/internal/operator/diagnosis"
	"github.com/example/memcached-operator/internal/operator/plan/rollout"
	"github.com/example/memcached-operator/internal/operator/resources"
	"github.com/example/memcached-operator/internal/operator/verdict"
)

// secretNames are the users' Secrets that the spec names, and those that the binding still comes from.
func (inv *inventory) secretNames() []string {
	names := resources.EndpointOf(inv.cache).SecretNames()
	if newest := inv.newest(); newest != nil {
		names = append(names, newest.Published.SecretNames()...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// checkSecrets finds what would keep a pod with this endpoint from starting.
func (f finder) checkSecrets(ctx context.Context, seen *inventory, endpoint resources.Endpoint) error {
	if err := f.readSecrets(ctx, seen, endpoint); err != nil {
		return err
	}
	_, ofTLS := seen.authority(endpoint)
	_, ofAuth := seen.login(endpoint)
	problem := cmp.Or(ofTLS, ofAuth)
	if ofTLS != nil && ofAuth != nil {
		problem.Message += " " + ofAuth.Message
	}
	if running := seen.newest(); problem != nil && running != nil && !running.Published.AsStrictAs(endpoint) {
		problem.Message += " Until then, the shards are as open as they were."
	}
	return verdict.Stall(problem)
}

// credentials are those that the binding should hold. Like the shards, it keeps the last good ones.
func (f finder) credentials(
	ctx context.Context, seen *inventory, endpoint resources.Endpoint,
) (result resources.Credentials, err error) {
	if err := f.readSecrets(ctx, seen, endpoint); err != nil {
		return result, err
	}
	if binding := seen.ownedSecret(resources.BindingName(seen.cache)); binding != nil {
		result = resources.ReadCredentials(binding)
	}
	if ca, problem := seen.authority(endpoint); problem == nil {
		result.CA = ca
	}
	if login, problem := seen.login(endpoint); problem == nil {
		result.Login = login
	}
	return result, nil
}

// readSecrets asks the API server for an endpoint's Secrets, by name and once a reconcile.
func (f finder) readSecrets(ctx context.Context, seen *inventory, endpoint resources.Endpoint) error {
	for _, name := range endpoint.SecretNames() {
		if _, read := seen.secrets[name]; read {
			continue
		}
		secret := &corev1.Secret{}
		err := f.live.Get(ctx, client.ObjectKey{Namespace: seen.cache.Namespace, Name: name}, secret)
		if apierrors.IsNotFound(err) {
			secret = nil
		} else if err != nil {
			return fmt.Errorf("reading Secret %s: %w", name, err)
		}
		seen.secrets[name] = secret
	}
	return nil
}

func (inv *inventory) authority(endpoint resources.Endpoint) ([]byte, *diagnosis.Problem) {
	return fromSecret(inv, "spec.tls", endpoint.TLSSecret, "tls.crt and tls.key",
		func(data credentials.Data) ([]byte, error) {
			certificate, err := credentials.ParseCertificate(data, endpoint.RequireClientCert)
			if err != nil {
				return nil, err
			}
			return certificate.AuthoritiesPEM(), certificate.CheckExpiry(inv.now)
		})
}

func (inv *inventory) login(endpoint resources.Endpoint) (credentials.Login, *diagnosis.Problem) {
	return fromSecret(inv, "spec.auth", endpoint.AuthSecret, "username and password",
		func(data credentials.Data) (credentials.Login, error) {
			return credentials.ParseLogin(data, endpoint.AuthProtocol == cachev1.AuthText)
		})
}

// fromSecret parses a Secret that readSecrets has looked for. With no name, there is nothing to find.
func fromSecret[T any](
	inv *inventory, field, name, keys string, parse func(credentials.Data) (T, error),
) (value T, problem *diagnosis.Problem) {
	if name == "" {
		return value, nil
	}
	secret := inv.secrets[name]
	if secret == nil {
		return value, diagnosis.Problemf(cachev1.ReasonSecretMissing,
			"Secret %s does not exist. Create it in namespace %s with the keys %s, or correct %s.secretName.",
			name, inv.cache.Namespace, keys, field)
	}
	value, err := parse(secret.Data)
	if err != nil {
		problem = diagnosis.Problemf(cachev1.ReasonSecretInvalid, "Secret %s, of %s: %v.", name, field, err)
	}
	return value, problem
}

// handoverKey is the one that the cache's agents have, or else a new one.
func (inv *inventory) handoverKey() []byte {
	key := make([]byte, 32)
	if secret := inv.ownedSecret(resources.HandoverSecretName(inv.cache)); secret != nil &&
		len(secret.Data[resources.HandoverKey]) >= len(key) {
		return secret.Data[resources.HandoverKey]
	}
	_, _ = rand.Read(key) // never fails
	return key
}

// readFenced takes a record that someone has spoilt for none.
func (inv *inventory) readFenced(secret *corev1.Secret) {
	var records contract.Fenced
	_ = json.Unmarshal(secret.Data[contract.FencedKey], &records)
	inv.fenced = rollout.StillFenced(records, inv.allPods())
}

// ownedSecret returns one of the cache's own Secrets, or nil.
func (inv *inventory) ownedSecret(name string) *corev1.Secret {
	secret, _ := inv.owned[resources.Key{Kind: "Secret", Name: name}].(*corev1.Secret)
	return secret
}
