package plan

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/contract/credentials"
	"github.com/example/memcached-operator/internal/operator/diagnosis"
	"github.com/example/memcached-operator/internal/operator/released"
	"github.com/example/memcached-operator/internal/operator/resources"
)

func (s *Snapshot) additionalSecretNames() []string {
	return cmp.Or(s.Cache.Spec.Auth, &cachev1.Auth{}).AdditionalSecretNames
}

// additionalLogin may be presented in either protocol, so it is held only to the limits of both together.
func (s *Snapshot) additionalLogin(name string) (credentials.Login, *diagnosis.Problem) {
	return fromSecret(s, "spec.auth", "additionalSecretNames", name, "username and password",
		func(data credentials.Data) (credentials.Login, error) { return credentials.ParseLogin(data, false) })
}

// recordedLogins takes a record that someone has spoilt for none.
func (s *Snapshot) recordedLogins() (record credentials.Record) {
	if secret := s.ownedSecret(resources.HandoverSecretName(s.Cache)); secret != nil {
		_ = json.Unmarshal(secret.Data[credentials.RecordKey], &record)
	}
	return record
}

// nextLogins has those of the spec and of the binding. A Secret that is unusable keeps its last good login.
func (s *Snapshot) nextLogins(target *resources.Revision, published resources.Endpoint) credentials.Record {
	record := s.recordedLogins()
	var current []credentials.Recorded
	add := func(additional string, login credentials.Login, problem *diagnosis.Problem) {
		found := []credentials.Recorded{{Additional: additional, Digest: login.Digest()}}
		if problem != nil {
			found = record.Logins
		}
		for _, r := range found {
			if r.Additional == additional && r.Until == 0 && !slices.Contains(current, r) {
				current = append(current, r)
			}
		}
	}
	for _, endpoint := range []resources.Endpoint{target.Endpoint, published} {
		if endpoint.AuthSecret != "" {
			login, problem := s.login(endpoint)
			add("", login, problem)
		}
	}
	if len(current) == 0 {
		return credentials.Record{}
	}
	for _, name := range s.additionalSecretNames() {
		login, problem := s.additionalLogin(name)
		add(name, login, problem)
	}

	overlap := credentials.DefaultOverlap
	if auth := s.Cache.Spec.Auth; auth != nil && auth.OverlapSeconds != nil {
		overlap = time.Duration(*auth.OverlapSeconds) * time.Second
	}
	if record.Version == 0 && len(s.shardPods()) > 0 {
		record.Version = 1 // running pods may have a later one, from a Secret that has been deleted
	}
	return record.Next(current, overlap, s.Now)
}

// loginsSpreadFor is how much longer some pod's mounted record may be older than this one.
func (s *Snapshot) loginsSpreadFor(record credentials.Record) time.Duration {
	return max(time.UnixMilli(record.Version).Add(credentials.MountLag).Sub(s.Now), 0)
}

// takesLogins holds for a pod that has clients, and goes by the record.
func takesLogins(pod *corev1.Pod) bool {
	return diagnosis.IsReady(pod) && released.AgentOf(pod).TakesCalls() &&
		(resources.HandsOver(pod.Labels) || pod.Labels[cachev1.RouterLabel] != "")
}

// allHave reports whether every such pod goes by a record, so that the binding may have its newest login.
func (s *Snapshot) allHave(record credentials.Record) bool {
	return s.loginsSpreadFor(record) == 0 || !slices.ContainsFunc(s.servingPods(), func(pod *corev1.Pod) bool {
		return takesLogins(pod) && s.Heard[pod.UID].Logins < record.Version
	})
}
