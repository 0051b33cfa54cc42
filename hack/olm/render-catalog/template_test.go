package main

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"
)

func TestWithBundle(t *testing.T) {
	const before = `{schema: olm.semver, stable: {bundles: [{image: "a.test/b:v0.1.0"}, {image: "a.test/b:v0.2.0"}]}}`
	for _, test := range []struct{ name, image, want string }{
		{"a listed version changes nothing", "a.test/b:v0.1.0", "a.test/b:v0.1.0 a.test/b:v0.2.0"},
		{"a new version joins the others", "a.test/b:v0.3.0", "a.test/b:v0.1.0 a.test/b:v0.2.0 a.test/b:v0.3.0"},
		{"a version can move to another registry", "c.test:5000/b:v0.2.0", "a.test/b:v0.1.0 c.test:5000/b:v0.2.0"},
		{"a port is no tag", "c.test:5000/b", "refused"},
		{"a digest is no tag", "a.test/b@sha256:00", "refused"},
	} {
		t.Run(test.name, func(t *testing.T) {
			got := []string{"refused"}
			if data, err := withBundle([]byte(before), test.image); err == nil {
				var after template
				if err := yaml.Unmarshal(data, &after); err != nil {
					t.Fatal(err)
				}
				got = nil
				for _, bundle := range after.Stable.Bundles {
					got = append(got, bundle.Image)
				}
			}
			if diff := cmp.Diff(strings.Fields(test.want), got); diff != "" {
				t.Error(diff)
			}
		})
	}
}
