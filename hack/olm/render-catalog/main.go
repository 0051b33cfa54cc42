// Command render-catalog lists bundles in a semver template, and has opm render it.
//
// opm takes a template's bundles only from a registry. These may not be published yet, so they are served to it
// from their folders. It pulls the template's other bundles as usual.
package main

import (
	"bytes"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"flag"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

func main() {
	opm := flag.String("opm", "opm", "The opm program.")
	template := flag.String("template", "", "The semver template, which is updated.")
	flag.Parse()
	if *template == "" || flag.NArg() == 0 {
		fmt.Fprintln(os.Stderr, "usage: render-catalog [--opm PROGRAM] --template FILE IMAGE=BUNDLE_DIR...")
		os.Exit(2)
	}
	if err := render(*opm, *template, flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func render(opm, templateFile string, bundles []string) error {
	template, err := os.ReadFile(templateFile)
	if err != nil {
		return err
	}
	images := registry{}
	server := httptest.NewUnstartedServer(images)
	defer server.Close()
	host := server.Listener.Addr().String()

	// opm sees only the names on this host, and the catalog only the real ones.
	served := template
	var names []string
	for _, bundle := range bundles {
		image, dir, _ := strings.Cut(bundle, "=")
		_, tag, _ := strings.Cut(path.Base(image), ":")
		alias := fmt.Sprintf("%s/%s:%s", host, repository, tag)
		names = append(names, alias+"\n", image+"\n")
		if template, err = withBundle(template, image); err != nil {
			return fmt.Errorf("%s: %w", templateFile, err)
		}
		if served, err = withBundle(served, alias); err != nil {
			return err
		}
		if err := images.add(tag, dir); err != nil {
			return err
		}
	}
	server.StartTLS()

	catalog, err := runOPM(opm, served, server.Certificate())
	if err != nil {
		return fmt.Errorf("opm could not render %s, whose earlier bundles must be published: %w", templateFile, err)
	}
	fmt.Print(strings.NewReplacer(names...).Replace(string(catalog)))
	return os.WriteFile(templateFile, template, 0o644)
}

func runOPM(opm string, template []byte, trusted *x509.Certificate) ([]byte, error) {
	settings, err := os.MkdirTemp("", "render-catalog")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(settings)
	env, err := pullSettings(settings, trusted)
	if err != nil {
		return nil, err
	}

	// The migration stores a summary of each bundle in place of all its manifests.
	command := exec.Command(opm, "alpha", "render-template", "semver", "--output=yaml",
		"--migrate-level=bundle-object-to-csv-metadata")
	command.Env = append(os.Environ(), env...)
	command.Stdin, command.Stderr = bytes.NewReader(template), os.Stderr
	return command.Output()
}

// pullSettings writes opm's settings for pulling images into a folder, and returns the variables that name them.
func pullSettings(dir string, trusted *x509.Certificate) ([]string, error) {
	policy := filepath.Join(dir, "policy.json")
	// The system's own certificates are in a file, which is read as well.
	env := []string{"SSL_CERT_DIR=" + dir + ":" + os.Getenv("SSL_CERT_DIR")}
	if !hasSignaturePolicy() {
		env = append(env, "CONTAINERS_POLICY_JSON="+policy)
	}
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: trusted.Raw})
	return env, errors.Join(
		os.WriteFile(filepath.Join(dir, "registry.crt"), certificate, 0o600),
		// opm pulls nothing without a policy. This is the one that distributions ship.
		os.WriteFile(policy, []byte(`{"default": [{"type": "insecureAcceptAnything"}]}`), 0o600))
}

func hasSignaturePolicy() bool {
	places := []string{
		os.Getenv("CONTAINERS_POLICY_JSON"), os.ExpandEnv("$HOME/.config/containers/policy.json"),
		"/etc/containers/policy.json", "/usr/share/containers/policy.json",
	}
	return slices.ContainsFunc(places, func(file string) bool {
		_, err := os.Stat(file)
		return err == nil
	})
}
