package main

import (
	"context"
	"os"

	operatorsv2 "github.com/operator-framework/api/pkg/operators/v2"
	"github.com/operator-framework/operator-lib/conditions"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/example/memcached-operator/controllers/demo"
	"github.com/example/memcached-operator/controllers/memcached"
	"github.com/example/memcached-operator/controllers/pod"
	"github.com/example/memcached-operator/controllers/upgradeable"
	"github.com/example/memcached-operator/internal/operator/kube"
	"github.com/example/memcached-operator/internal/operator/resources"
)

func (f flags) scope() kube.Scope {
	return kube.Scope{Namespaces: f.namespaces, AllMemcachedPods: f.runs(podController)}
}

func addControllers(ctx context.Context, mgr ctrl.Manager, f flags, uncached client.Client) error {
	if f.runs(memcachedController) {
		if err := addMemcached(ctx, mgr, f); err != nil {
			return err
		}
		if err := addUpgradeable(ctx, mgr, f, uncached); err != nil {
			return err
		}
	}
	if f.runs(demoController) {
		reconciler := &demo.Reconciler{Scope: f.scope(), ResyncPeriod: f.resyncPeriod}
		if err := reconciler.SetupWithManager(ctx, mgr); err != nil {
			return err
		}
	}
	if f.runs(podController) {
		return (&pod.Reconciler{ResyncPeriod: f.resyncPeriod}).SetupWithManager(mgr)
	}
	return nil
}

func addMemcached(ctx context.Context, mgr ctrl.Manager, f flags) error {
	openShift, err := serves(mgr, schema.GroupKind{Group: "security.openshift.io", Kind: "SecurityContextConstraints"})
	if err != nil {
		return err
	}
	reconciler := &memcached.Reconciler{
		Scope: f.scope(), ResyncPeriod: f.resyncPeriod, InCluster: os.Getenv("KUBERNETES_SERVICE_HOST") != "",
		Defaults: resources.Defaults{
			Image: os.Getenv("RELATED_IMAGE_MEMCACHED"), AgentImage: os.Getenv("RELATED_IMAGE_AGENT"),
			PlatformPicksUser: openShift, ClusterDomain: f.clusterDomain, Linger: f.linger,
		},
	}
	return reconciler.SetupWithManager(ctx, mgr)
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
	reconciler := &upgradeable.Reconciler{Condition: condition, ResyncPeriod: f.resyncPeriod}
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
