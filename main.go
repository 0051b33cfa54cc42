// The memcached operator's manager.
package main

import (
	"context"
	"crypto/tls"
	"flag"
	"fmt"
	"os"
	"time"

	operatorsv2 "github.com/operator-framework/api/pkg/operators/v2"
	"github.com/operator-framework/operator-lib/conditions"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	_ "k8s.io/client-go/plugin/pkg/client/auth" // lets `make run` use any kubeconfig
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/metrics/filters"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/controllers"
	"github.com/example/memcached-operator/internal/resources"
	"github.com/example/memcached-operator/internal/webhookcert"
)

func main() {
	f, err := parseFlags(flag.CommandLine, os.Args[1:])
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
	ctrl.SetLogger(newLogger(&f.logging))
	klog.SetLogger(ctrl.Log)

	if err := run(ctrl.SetupSignalHandler(), f); err != nil {
		ctrl.Log.Error(err, "The operator cannot run")
		os.Exit(1)
	}
}

func run(ctx context.Context, f flags) error {
	cluster, err := ctrl.GetConfig()
	if err != nil {
		return err
	}
	uncached, err := client.New(cluster, client.Options{Scheme: controllers.NewScheme()})
	if err != nil {
		return err
	}
	keeper := &webhookcert.Keeper{Client: uncached, CRD: "memcacheds." + cachev1.GroupVersion.Group}
	mgr, err := ctrl.NewManager(cluster, managerOptions(f, keeper))
	if err != nil {
		return err
	}

	openShift, err := serves(mgr, schema.GroupKind{Group: "security.openshift.io", Kind: "SecurityContextConstraints"})
	if err != nil {
		return err
	}
	reconciler := &controllers.MemcachedReconciler{
		Defaults:     resources.Defaults{Image: os.Getenv("RELATED_IMAGE_MEMCACHED"), PlatformPicksUser: openShift},
		ResyncPeriod: f.resyncPeriod,
	}
	if err := reconciler.SetupWithManager(ctx, mgr); err != nil {
		return err
	}

	if err := addUpgradeable(ctx, mgr, f, uncached); err != nil {
		return err
	}

	ready := healthz.Ping
	if f.webhook != webhookOff {
		if err := addWebhook(ctx, mgr, f, keeper); err != nil {
			return err
		}
		ready = mgr.GetWebhookServer().StartedChecker()
	}
	if err := mgr.AddHealthzCheck("ping", healthz.Ping); err != nil {
		return err
	}
	if err := mgr.AddReadyzCheck("started", ready); err != nil {
		return err
	}
	return mgr.Start(ctx)
}

func managerOptions(f flags, keeper *webhookcert.Keeper) ctrl.Options {
	// Neither server needs HTTP/2, and without it there is no stream-reset attack.
	http1 := func(c *tls.Config) { c.NextProtos = []string{"http/1.1"} }

	metrics := metricsserver.Options{
		BindAddress: f.metricsAddress, SecureServing: f.metricsSecure, CertDir: f.metricsCertPath,
		TLSOpts: []func(*tls.Config){http1},
	}
	if f.metricsSecure {
		metrics.FilterProvider = filters.WithAuthenticationAndAuthorization
	}
	conversion := webhook.Options{Port: f.webhookPort, CertDir: f.webhookCertPath, TLSOpts: []func(*tls.Config){http1}}
	if f.webhook == webhookSelfSigned {
		conversion.TLSOpts = append(conversion.TLSOpts, keeper.Serve)
	}

	return ctrl.Options{
		Scheme:                  controllers.NewScheme(),
		Cache:                   controllers.CacheOptions(),
		Controller:              config.Controller{MaxConcurrentReconciles: f.concurrency},
		Metrics:                 metrics,
		WebhookServer:           webhook.NewServer(conversion),
		HealthProbeBindAddress:  f.probeAddress,
		LeaderElection:          f.leaderElect,
		LeaderElectionNamespace: f.leaseNamespace,
		LeaderElectionID:        "memcached-operator.cache.example.com",
		// Safe because the process exits as soon as the manager stops.
		LeaderElectionReleaseOnCancel: true,
	}
}

func addWebhook(ctx context.Context, mgr ctrl.Manager, f flags, keeper *webhookcert.Keeper) error {
	if f.webhook == webhookSelfSigned {
		if err := keeper.Ensure(ctx, time.Now()); err != nil {
			return err
		}
		if err := mgr.Add(keeper); err != nil {
			return err
		}
	}
	return ctrl.NewWebhookManagedBy(mgr, &cachev1.Memcached{}).Complete()
}

// addUpgradeable does nothing without OLM, which sets the variable and grants access to that one object.
func addUpgradeable(ctx context.Context, mgr ctrl.Manager, f flags, uncached client.Client) error {
	if os.Getenv("OPERATOR_CONDITION_NAME") == "" {
		return nil
	}
	factory := conditions.InClusterFactory{Client: uncached}
	condition, err := factory.NewCondition(operatorsv2.ConditionType(operatorsv2.Upgradeable))
	if err != nil {
		return err
	}
	reconciler := &controllers.UpgradeableReconciler{Condition: condition, ResyncPeriod: f.resyncPeriod}
	return reconciler.SetupWithManager(ctx, mgr)
}

// serves reports whether the API server has a kind.
func serves(mgr ctrl.Manager, kind schema.GroupKind) (bool, error) {
	_, err := mgr.GetRESTMapper().RESTMapping(kind)
	if meta.IsNoMatchError(err) {
		return false, nil
	}
	return err == nil, err
}
