package resources_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/operator/resources"
)

// sample is what a release stored for one cache. Unlike the golden files, samples are never rewritten: they are what
// clusters hold.
type sample struct {
	cache       cachev1.Memcached
	revision    appsv1.ControllerRevision
	secret      corev1.Secret
	layout      corev1.ConfigMap
	deployments []*appsv1.Deployment
}

func readSample(g Gomega, file string) *sample {
	data, err := os.ReadFile(file)
	g.Expect(err).NotTo(HaveOccurred())
	s := new(sample)
	for _, document := range strings.Split(string(data), "\n--- # ")[1:] {
		title, body, _ := strings.Cut(document, "\n")
		kind, deployment := strings.Fields(title)[0], new(appsv1.Deployment)
		into := map[string]any{
			"Memcached": &s.cache, "ControllerRevision": &s.revision, "Secret": &s.secret, "ConfigMap": &s.layout,
			"Deployment": deployment,
		}[kind]
		g.Expect(yaml.UnmarshalStrict([]byte(body), into)).To(Succeed(), title)
		if kind == "Deployment" {
			s.deployments = append(s.deployments, deployment)
		}
	}
	if s.cache.Spec.Rollout.Strategy == "" { // the API server stored the default of that time
		s.cache.Spec.Rollout.Strategy = cachev1.RolloutReplace
	}
	return s
}

// rebuild returns what today's operator builds from what it reads in the sample.
func (s *sample) rebuild(g Gomega, revision *resources.Revision) map[string]client.Object {
	desired := resources.Desired{
		Target: revision, Published: revision.Published, Routing: revision.Routing,
		Shards: make([]*resources.Revision, len(revision.Shards)), HandoverKey: s.secret.Data[resources.HandoverKey],
	}
	for _, shard := range revision.Shards {
		desired.Shards[shard] = revision
	}
	if fenced := s.secret.Data[contract.FencedKey]; fenced != nil {
		g.Expect(json.Unmarshal(fenced, &desired.Fenced)).To(Succeed())
	}
	objects := map[string]client.Object{}
	for _, object := range resources.Build(&s.cache, desired) {
		objects[resources.KeyOf(object).String()] = object
	}
	return objects
}

func rebuiltAs[T client.Object](g Gomega, objects map[string]client.Object, stored T) T {
	key := resources.KeyOf(stored).String()
	g.Expect(objects).To(HaveKey(key))
	return objects[key].(T)
}

func TestAnUpgradeReadsAllThatAReleaseStoredAndRestartsNoPod(t *testing.T) {
	files, err := filepath.Glob("testdata/stored/*/*.yaml")
	NewWithT(t).Expect(files, err).NotTo(BeEmpty())
	for _, file := range files {
		t.Run(strings.TrimPrefix(file, "testdata/stored/"), func(t *testing.T) {
			g := NewWithT(t)
			s := readSample(g, file)
			g.Expect(resources.Validate(&s.cache)).To(Succeed())
			revision, err := resources.ReadRevision(&s.revision)
			g.Expect(err).NotTo(HaveOccurred())
			s.cache.Spec.Sharding = revision.Published.Sharding() // which stays in force
			g.Expect(resources.NewRevision(&s.cache, resources.Defaults{Image: "newer", AgentImage: "newer"})).
				To(And(HaveField("Name", revision.Name), HaveField("Endpoint", revision.Endpoint),
					HaveField("Endpoint", revision.Published)))
			g.Expect(revision.Shards).To(HaveLen(resources.Replicas(&s.cache)))

			objects := s.rebuild(g, revision)
			record := rebuiltAs(g, objects, &s.revision)
			g.Expect(record).To(And(HaveField("Data", s.revision.Data), HaveField("Revision", s.revision.Revision)))
			for key, value := range s.revision.Annotations {
				g.Expect(record.Annotations).To(HaveKeyWithValue(key, value))
			}
			g.Expect(len(s.deployments)).To(BeNumerically(">=", len(revision.Shards)))
			for _, running := range s.deployments {
				rebuilt := rebuiltAs(g, objects, running)
				g.Expect(cmp.Diff(running.Spec.Template, rebuilt.Spec.Template)).To(BeEmpty(), running.Name)
				g.Expect(rebuilt.Spec).
					To(And(HaveField("Selector", running.Spec.Selector), HaveField("Replicas", running.Spec.Replicas)))
			}
			// Released pods go on reading these two.
			for key, value := range s.secret.Data {
				g.Expect(rebuiltAs(g, objects, &s.secret).Data).To(HaveKeyWithValue(key, value))
			}
			for key, value := range s.layout.Data {
				g.Expect(rebuiltAs(g, objects, &s.layout).Data).To(HaveKeyWithValue(key, value))
			}
		})
	}
}
