package plan

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/contract/credentials"
	"github.com/example/memcached-operator/internal/operator/diagnosis"
	"github.com/example/memcached-operator/internal/operator/resources"
	"github.com/example/memcached-operator/internal/operator/verdict"
)

// SecretNames are the users' Secrets that the spec names, and those that the binding still comes from.
func (s *Snapshot) SecretNames() []string {
	names := s.secretsOfSpec()
	if newest := s.newest(); newest != nil {
		names = append(names, newest.Published.SecretNames()...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (s *Snapshot) secretsOfSpec() []string {
	return slices.Concat(resources.EndpointOf(s.Cache).SecretNames(), s.additionalSecretNames())
}

// AddSecrets takes users' Secrets by name, with nil for one that does not exist.
func (s *Snapshot) AddSecrets(secrets map[string]*corev1.Secret) {
	maps.Copy(s.secrets, secrets)
	if len(secrets) > 0 && s.invalid == nil {
		s.unusableSecrets, s.built = s.checkSecrets(resources.EndpointOf(s.Cache)), nil
	}
}

func (s *Snapshot) hasRead(secret string) bool {
	_, read := s.secrets[secret]
	return read
}

// checkSecrets finds what would keep a pod with this endpoint from starting.
func (s *Snapshot) checkSecrets(endpoint resources.Endpoint) error {
	_, ofTLS := s.authority(endpoint)
	_, ofAuth := s.login(endpoint)
	for _, name := range s.additionalSecretNames() {
		_, problem := s.additionalLogin(name)
		ofAuth = cmp.Or(ofAuth, problem)
	}
	problem := cmp.Or(ofTLS, ofAuth)
	if ofTLS != nil && ofAuth != nil {
		problem.Message += " " + ofAuth.Message
	}
	if running := s.newest(); problem != nil && running != nil && !running.Published.AsStrictAs(endpoint) {
		problem.Message += " Until then, the shards are as open as they were."
	}
	return verdict.Stall(problem)
}

// credentials are those that the binding should hold. Like the shards, it keeps the last good ones. A new
// password waits until every router takes it.
func (s *Snapshot) credentials(endpoint resources.Endpoint, logins credentials.Record) (result resources.Credentials) {
	if binding := s.ownedSecret(resources.BindingName(s.Cache)); binding != nil {
		result = resources.ReadCredentials(binding)
	}
	if ca, problem := s.authority(endpoint); problem == nil {
		result.CA = ca
	}
	if login, problem := s.login(endpoint); problem == nil && (result.Login.Password == "" || s.allHave(logins)) {
		result.Login = login
	}
	return result
}

func (s *Snapshot) authority(endpoint resources.Endpoint) ([]byte, *diagnosis.Problem) {
	return fromSecret(s, "spec.tls", "secretName", endpoint.TLSSecret, "tls.crt and tls.key",
		func(data credentials.Data) ([]byte, error) {
			certificate, err := credentials.ParseCertificate(data, endpoint.RequireClientCert)
			if err != nil {
				return nil, err
			}
			return certificate.AuthoritiesPEM(), certificate.CheckExpiry(s.Now)
		})
}

func (s *Snapshot) login(endpoint resources.Endpoint) (credentials.Login, *diagnosis.Problem) {
	return fromSecret(s, "spec.auth", "secretName", endpoint.AuthSecret, "username and password",
		func(data credentials.Data) (credentials.Login, error) {
			return credentials.ParseLogin(data, endpoint.AuthProtocol == cachev1.AuthText)
		})
}

// fromSecret parses a Secret that has been read. With no name, there is nothing to find.
func fromSecret[T any](
	s *Snapshot, part, field, name, keys string, parse func(credentials.Data) (T, error),
) (value T, problem *diagnosis.Problem) {
	if name == "" {
		return value, nil
	}
	secret := s.secrets[name]
	if secret == nil {
		return value, diagnosis.Problemf(cachev1.ReasonSecretMissing,
			"Secret %s does not exist. Create it in namespace %s with the keys %s, or correct %s.%s.",
			name, s.Cache.Namespace, keys, part, field)
	}
	value, err := parse(secret.Data)
	if err != nil {
		problem = diagnosis.Problemf(cachev1.ReasonSecretInvalid, "Secret %s, of %s: %v.", name, part, err)
	}
	return value, problem
}
