// The memcached operator's manager.
package main

import (
	"context"
	"crypto/tls"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/go-logr/logr"
	_ "k8s.io/client-go/plugin/pkg/client/auth"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	"sigs.k8s.io/controller-runtime/pkg/metrics/filters"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/operator/admission"
	"github.com/example/memcached-operator/internal/operator/kube"
	"github.com/example/memcached-operator/internal/operator/webhookcert"
)

func main() {
	f, err := parseFlags(flag.CommandLine, os.Args[1:], os.Getenv("WATCH_NAMESPACE"))
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
	leaveRoomForTheProgram()
	ctx, logger := ctrl.SetupSignalHandler(), zap.New(zap.UseFlagOptions(&f.logging))
	ctrl.SetLogger(withoutRoutineErrors(ctx, logger))
	klog.SetLogger(ctrl.Log)
	slog.SetDefault(slog.New(logr.ToSlogHandler(ctrl.Log))) // for net/http, which notes each dropped connection

	if err := run(ctx, f); err != nil && !errors.Is(err, context.Canceled) {
		logger.Error(err, "The operator cannot run")
		os.Exit(1)
	}
}

func run(ctx context.Context, f flags) error {
	cluster, err := ctrl.GetConfig()
	if err != nil {
		return err
	}
	uncached, err := client.New(cluster, client.Options{Scheme: kube.NewScheme()})
	if err != nil {
		return err
	}
	keeper := &webhookcert.Keeper{Client: uncached, CRD: "memcacheds." + cachev1.GroupVersion.Group}
	mgr, err := ctrl.NewManager(cluster, managerOptions(f, keeper))
	if err != nil {
		return err
	}

	if f.admission {
		if err := admission.Ensure(ctx, uncached, keeper.CRD); err != nil {
			return err
		}
	}
	if err := addControllers(ctx, mgr, f, uncached); err != nil {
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
		Scheme:                  kube.NewScheme(),
		Cache:                   f.scope().CacheOptions(),
		Controller:              config.Controller{MaxConcurrentReconciles: f.concurrency},
		Metrics:                 metrics,
		WebhookServer:           webhook.NewServer(conversion),
		HealthProbeBindAddress:  f.probeAddress,
		PprofBindAddress:        f.pprofAddress,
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
