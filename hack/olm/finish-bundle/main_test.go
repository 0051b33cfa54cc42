package main

import (
	"os"
	"testing"

	. "github.com/onsi/gomega"
)

func TestTheBundleNamesItsOpenShiftVersions(t *testing.T) {
	for _, file := range []string{"bundle/metadata/annotations.yaml", "bundle.Dockerfile"} {
		NewWithT(t).Expect(os.ReadFile("../../../" + file)).To(MatchRegexp(`com\.redhat\.openshift\.versions(: |=)v4\.\d+\n`))
	}
}
