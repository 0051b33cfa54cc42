package main

import (
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/operator/kube"
)

// Where the conversion webhook's certificate comes from.
const (
	webhookOff        = "off"
	webhookSelfSigned = "self-signed"
	webhookMounted    = "mounted"
)

// The controllers that --controllers chooses from.
const (
	memcachedController = "memcached"
	demoController      = "demo"
	podController       = "pod"
)

var allControllers = []string{memcachedController, demoController, podController}

type flags struct {
	controllers     []string
	namespaces      []string
	metricsAddress  string
	metricsSecure   bool
	metricsCertPath string
	probeAddress    string
	pprofAddress    string
	leaderElect     bool
	admission       bool
	webhook         string
	webhookPort     int
	webhookCertPath string
	leaseNamespace  string
	clusterDomain   string
	resyncPeriod    time.Duration
	linger          time.Duration
	concurrency     int
	logging         zap.Options
}

func (f flags) runs(controller string) bool { return slices.Contains(f.controllers, controller) }

func parseFlags(set *flag.FlagSet, args []string, watchNamespace string) (flags, error) {
	f := flags{controllers: allControllers, namespaces: splitList(watchNamespace)}
	set.Func("controllers", "Controllers to run, from memcached, demo and pod, separated by commas (default all).",
		func(list string) error {
			f.controllers = splitList(list)
			isUnknown := func(name string) bool { return !slices.Contains(allControllers, name) }
			if len(f.controllers) == 0 || slices.ContainsFunc(f.controllers, isUnknown) {
				return errors.New("choose from memcached, demo and pod")
			}
			return nil
		})
	set.StringVar(&f.metricsAddress, "metrics-bind-address", "0", "Address of the metrics endpoint, or 0 for none.")
	set.BoolVar(&f.metricsSecure, "metrics-secure", true, "Serve metrics over HTTPS, to authorized clients only.")
	set.StringVar(&f.metricsCertPath, "metrics-cert-path", "",
		"Folder with the metrics endpoint's tls.crt and tls.key. Without it, the certificate is self-signed.")
	set.StringVar(&f.probeAddress, "health-probe-bind-address", ":8081", "Address of /healthz and /readyz.")
	set.StringVar(&f.pprofAddress, "pprof-bind-address", "0",
		"Address of Go's profiles, which need no login, or 0 for none.")
	set.BoolVar(&f.leaderElect, "leader-elect", false, "Reconcile only while holding the lease.")
	set.StringVar(&f.leaseNamespace, "leader-election-namespace", "", "Namespace of the lease, if not the pod's own.")
	set.BoolVar(&f.admission, "admission-policies", false,
		"Have the API server refuse restored pods that would harm another cache, and objects that it cannot convert.")
	set.StringVar(&f.webhook, "conversion-webhook", webhookOff,
		"Source of the conversion webhook's certificate: self-signed, mounted (as by OLM), or off for no webhook.")
	set.IntVar(&f.webhookPort, "webhook-port", 9443, "Port of the conversion webhook.")
	set.StringVar(&f.webhookCertPath, "webhook-cert-path", "",
		"Folder with the webhook's mounted tls.crt and tls.key, if not where OLM puts them.")
	set.StringVar(&f.clusterDomain, "cluster-domain", "",
		"The cluster's DNS domain, such as cluster.local. With it, clients are given the servers' full names.")
	set.DurationVar(&f.resyncPeriod, "resync-period", kube.DefaultResyncPeriod,
		"Longest time between two reconciles of an object.")
	set.DurationVar(&f.linger, "linger", contract.DefaultLinger,
		"How long a cache's leaving pod goes on serving after its endpoint is withdrawn. It must cover kube-proxy's lag.")
	set.IntVar(&f.concurrency, "max-concurrent-reconciles", 32, "Number of objects of a kind to reconcile at once.")
	f.logging.BindFlags(set)

	switch err := set.Parse(args); {
	case err != nil:
		return f, err
	case set.NArg() > 0:
		return f, fmt.Errorf("%q belongs to no flag; write --flag=value", set.Arg(0))
	case !slices.Contains([]string{webhookOff, webhookSelfSigned, webhookMounted}, f.webhook):
		return f, fmt.Errorf("--conversion-webhook is %q; write self-signed, mounted or off", f.webhook)
	case f.clusterDomain != "" && len(validation.IsDNS1123Subdomain(strings.TrimSuffix(f.clusterDomain, "."))) > 0:
		return f, fmt.Errorf("--cluster-domain is %q; write a domain such as cluster.local", f.clusterDomain)
	case f.resyncPeriod < time.Second:
		return f, errors.New("--resync-period must be at least 1s")
	case f.linger < time.Second || f.linger > contract.MaxLinger:
		return f, fmt.Errorf("--linger must be from 1s to %v", contract.MaxLinger)
	case f.concurrency < 1:
		return f, errors.New("--max-concurrent-reconciles must be at least 1")
	}
	return f, checkNamespaces(f.namespaces, watchNamespace)
}

func checkNamespaces(names []string, text string) error {
	// Taking "," for the empty list would turn a slip into a watch on every namespace.
	isInvalid := func(name string) bool { return len(validation.IsDNS1123Label(name)) > 0 }
	if slices.ContainsFunc(names, isInvalid) || len(names) == 0 && strings.TrimSpace(text) != "" {
		return fmt.Errorf("WATCH_NAMESPACE is %q; list namespaces such as a,b, or leave it empty for all", text)
	}
	return nil
}

func splitList(list string) []string {
	return strings.Fields(strings.ReplaceAll(list, ",", " "))
}
