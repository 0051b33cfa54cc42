// Command finish-bundle makes the changes to a generated bundle that operator-sdk has no flag for.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

const csvFile = "manifests/memcached-operator.clusterserviceversion.yaml"

func main() {
	icon := flag.String("icon", "", "The icon, an SVG file.")
	previous := flag.String("previous", "", "The bundle that this one replaces, which may not exist.")
	flag.Parse()
	if flag.NArg() != 1 {
		fmt.Fprintln(os.Stderr, "usage: finish-bundle --icon FILE --previous DIR DIR")
		os.Exit(2)
	}
	if err := finish(flag.Arg(0), *previous, *icon); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func finish(bundle, previous, iconFile string) error {
	icon, err := os.ReadFile(iconFile)
	if err != nil {
		return err
	}
	var before csv
	if err := read(filepath.Join(previous, csvFile), &before); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	var after csv
	if err := read(filepath.Join(bundle, csvFile), &after); err != nil {
		return err
	}
	if err := errors.Join(useOLMCertificate(&after), listOperatorImage(&after)); err != nil {
		return err
	}
	setIcon(&after, icon)
	setCreatedAt(&after, &before, time.Now())
	if err := write(filepath.Join(bundle, csvFile), &after); err != nil {
		return err
	}
	return errors.Join(leaveConversionToOLM(filepath.Join(bundle, "manifests")), nameOpenShiftVersions(bundle))
}

// nameOpenShiftVersions adds what OpenShift's community pipeline demands, to the metadata and to the image's labels.
func nameOpenShiftVersions(bundle string) error {
	const key, oldest = "com.redhat.openshift.versions", "v4.17" // which has the CSV's minKubeVersion
	file, metadata := filepath.Join(bundle, "metadata", "annotations.yaml"), map[string]map[string]string{}
	if err := read(file, &metadata); err != nil {
		return err
	}
	metadata["annotations"][key] = oldest
	dockerfile, err := os.ReadFile(bundle + ".Dockerfile")
	if err != nil {
		return err
	}
	dockerfile = fmt.Appendf(dockerfile, "\nLABEL %s=%s\n", key, oldest)
	return errors.Join(write(file, metadata), os.WriteFile(bundle+".Dockerfile", dockerfile, 0o644))
}

// leaveConversionToOLM removes each CRD's spec.conversion, and the Service that it names. operator-sdk needs
// both to describe the webhook, but OLM makes its own, and an upgrade can fail on a webhook that nothing serves.
func leaveConversionToOLM(manifests string) error {
	files, err := filepath.Glob(filepath.Join(manifests, "*.yaml"))
	if err != nil {
		return err
	}
	services := map[string]bool{}
	for _, file := range files {
		var object map[string]any
		if err := read(file, &object); err != nil {
			return err
		}
		service, found, _ := unstructured.NestedString(object,
			"spec", "conversion", "webhook", "clientConfig", "service", "name")
		if !found {
			continue
		}
		services[service] = true
		unstructured.RemoveNestedField(object, "spec", "conversion")
		if err := write(file, object); err != nil {
			return err
		}
	}
	for service := range services {
		if err := os.Remove(filepath.Join(manifests, service+"_v1_service.yaml")); err != nil {
			return err
		}
	}
	return nil
}

func read(file string, into any) error {
	data, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	if err := yaml.Unmarshal(data, into); err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	return nil
}

func write(file string, object any) error {
	data, err := yaml.Marshal(object)
	if err != nil {
		return err
	}
	return os.WriteFile(file, data, 0o644)
}
