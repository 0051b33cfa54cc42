// Package releases lists the releases that an upgrade can start from.
package releases

import (
	_ "embed"
	"strings"
)

// list has a version and its commit on each line. The scripts in hack read it too.
//
//go:embed list.txt
var list string

// Release is a published version.
type Release struct{ Version, Commit string }

// All returns the releases, oldest first.
func All() (all []Release) {
	for line := range strings.Lines(list) {
		version, commit, _ := strings.Cut(strings.TrimSpace(line), " ")
		all = append(all, Release{Version: version, Commit: commit})
	}
	return all
}

// Last returns the newest release.
func Last() Release {
	all := All()
	return all[len(all)-1]
}
