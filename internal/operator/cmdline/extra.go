package cmdline

import (
	"fmt"
	"strings"
)

const (
	listeners = "the operator manages the listeners, on spec.port and spec.tls.port; remove it"
	security  = "set spec.tls or spec.auth instead"
	storage   = "set spec.storage instead"
	process   = "the server must stay in the foreground; remove it"
	exits     = "it makes memcached print and exit; remove it"
)

var refusedFlags = map[byte]string{
	'm': "set spec.memory instead",
	'p': "set spec.port instead",
	'c': "set spec.maxConnections instead",
	't': "set spec.threads instead",
	'I': "set spec.maxItemSize instead",
	'l': listeners, 'U': listeners, 's': listeners, 'a': listeners, 'B': listeners,
	'Z': security, 'S': security, 'Y': security,
	'e': "a shard's memory does not outlast its pod; use spec.rollout.strategy: Handover instead",
	'd': process, 'P': process,
	'h': exits, 'i': exits, 'V': exits,
}

// refusedOptions go by the start of the name of an option of -o.
var refusedOptions = map[string]string{
	"read_buf_mem_limit": "it follows from spec.maxConnections; set that instead",
	"resp_obj_mem_limit": "it follows from spec.maxConnections; set that instead",
	"ssl_":               security,
	"ext_path":           storage,
	"proxy_":             "a shard stores items and cannot be a proxy; remove it",
}

// Words splits items such as "-o modern", which people write as they would in a shell. memcached
// would take the space for a part of the value.
func Words(extraArgs []string) []string {
	var words []string
	for _, arg := range extraArgs {
		if arg = strings.TrimSpace(arg); strings.HasPrefix(arg, "-") {
			words = append(words, strings.Fields(arg)...)
		} else if arg != "" {
			words = append(words, arg)
		}
	}
	return words
}

// Pod is what decides whether some arguments are of use.
type Pod struct {
	User    int64
	Storage bool
}

// CheckExtra refuses what users must not add to a shard's command line. It leaves unknown flags to
// memcached, whose version it cannot know.
func CheckExtra(words []string, pod Pod) (faults []error) {
	flags, stray := Parse(words)
	for _, flag := range flags {
		if why, refused := refusedFlags[flag.Letter]; refused {
			faults = append(faults, fmt.Errorf("%s is not allowed: %s", flag.Spelling, why))
		}
		// memcached ignores -u unless it runs as root. The image's own user is named memcache.
		if flag.Letter == 'u' && flag.Value != fmt.Sprint(pod.User) && flag.Value != "memcache" {
			faults = append(faults, fmt.Errorf("%s is not allowed, since the pod's user is %d: remove it, or set "+
				"spec.podTemplate.securityContext.runAsUser", flag.Spelling, pod.User))
		}
		if flag.Letter == 'o' {
			faults = append(faults, checkOptions(flag, pod)...)
		}
	}
	if len(stray) > 0 {
		faults = append(faults, fmt.Errorf("%q belongs to no flag, and memcached would ignore it: put its flag before it, "+
			"and quote a value that has commas", stray[0]))
	}
	return faults
}

// CheckForHandover refuses what keeps the agent from listing a server's keys, or from emptying it.
func CheckForHandover(words []string) (faults []error) {
	flags, _ := Parse(words)
	for _, flag := range flags {
		name := flag.Spelling
		refused := flag.Letter == 'F' || flag.Letter == 'X'
		for option := range strings.SplitSeq(flag.Value, ",") {
			if flag.Letter == 'o' && (option == "no_lru_crawler" || option == "no_modern") {
				name, refused = name+" "+option, true
			}
		}
		if refused {
			faults = append(faults,
				fmt.Errorf("%s is not allowed: Handover must list and flush keys; remove it, or use Replace", name))
		}
	}
	return faults
}

// CheckForCopies refuses what keeps a backup from telling old items from new ones.
func CheckForCopies(words []string) (faults []error) {
	flags, _ := Parse(words)
	for _, flag := range flags {
		if flag.Letter == 'C' {
			faults = append(faults,
				fmt.Errorf("%s is not allowed: two copies need CAS values; remove it, or remove spec.copies", flag.Spelling))
		}
	}
	return faults
}

func checkOptions(flag Flag, pod Pod) (faults []error) {
	for option := range strings.SplitSeq(flag.Value, ",") {
		name, _, _ := strings.Cut(option, "=")
		if strings.HasPrefix(name, "ext_") && name != "ext_path" && !pod.Storage {
			faults = append(faults, fmt.Errorf("%s %s needs spec.storage; set that, or remove it", flag.Spelling, name))
		}
		for prefix, why := range refusedOptions {
			if strings.HasPrefix(name, prefix) {
				faults = append(faults, fmt.Errorf("%s %s is not allowed: %s", flag.Spelling, name, why))
			}
		}
	}
	return faults
}
