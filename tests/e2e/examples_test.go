//go:build e2e

package e2e_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/example/memcached-operator/tests/internal/fixture"
)

var interpreters = map[string][]string{
	"go": {"go", "run"}, "python": {"/usr/bin/python3"}, "php": {"php"}, "ruby": {"ruby"}, "js": {"node"},
	"java": {"java", "-cp", "/usr/share/java/spymemcached.jar"},
}

// example is a program from docs/connecting.md.
type example struct{ language, code string }

func exampleUnder(heading string) example {
	GinkgoHelper()
	language, code := CodeBlockUnder("docs/connecting.md", heading)
	return example{language, code}
}

// with replaces a piece of the code, which must be there.
func (e example) with(old, replacement string) example {
	GinkgoHelper()
	Expect(e.code).To(ContainSubstring(old))
	e.code = strings.ReplaceAll(e.code, old, replacement)
	return e
}

func (e example) command(variable string) *exec.Cmd {
	GinkgoHelper()
	file, interpreter := filepath.Join(GinkgoT().TempDir(), "example."+e.language), interpreters[e.language]
	Expect(os.WriteFile(file, []byte(e.code), 0o600)).To(Succeed())
	command := exec.Command(interpreter[0], append(interpreter[1:], file)...)
	command.Env = append(os.Environ(), variable)
	return command
}

// runPlainExample runs an example that knows of neither TLS nor logins.
func runPlainExample(heading string, binding Binding) (string, error) {
	GinkgoHelper()
	return runExample(heading, "MEMCACHED_SERVERS="+binding.Data["servers"])
}

// runSecureExample runs one that reads the mounted binding.
func runSecureExample(heading string, binding Binding) (string, error) {
	GinkgoHelper()
	return runExample(heading, "SERVICE_BINDING_ROOT="+binding.Mount("pages"))
}

func runExample(heading, variable string) (string, error) {
	GinkgoHelper()
	By("running the example " + heading)
	output, err := exampleUnder(heading).command(variable).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%w: %s", err, output)
	}
	return string(output), nil
}
