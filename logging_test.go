package main

import (
	"bytes"
	"context"
	"errors"
	"testing"

	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
)

func TestOnlyRoutineErrorsAreLeftOut(t *testing.T) {
	ctx, shutDown := context.WithCancel(t.Context())
	var out bytes.Buffer
	logger := withoutRoutineErrors(ctx, zap.New(zap.WriteTo(&out))).WithName("events").WithValues("a", "b")
	logged := func(err error) string {
		out.Reset()
		logger.Error(err, "failed")
		return out.String()
	}
	terminating := apierrors.NewForbidden(corev1.Resource("events"), "e", errors.New("no"))
	terminating.ErrStatus.Details.Causes = []metav1.StatusCause{{Type: corev1.NamespaceTerminatingCause}}

	g := NewWithT(t)
	g.Expect(logged(apierrors.NewNotFound(corev1.Resource("secrets"), "s"))).To(ContainSubstring(`"level":"error"`))
	g.Expect(logged(apierrors.NewNotFound(corev1.Resource("namespaces"), "shop"))).To(BeEmpty())
	g.Expect(logged(terminating)).To(BeEmpty())
	leases := coordinationv1.Resource("leases")
	g.Expect(logged(apierrors.NewAlreadyExists(leases, "l"))).To(BeEmpty())
	g.Expect(logged(apierrors.NewConflict(leases, "l", errors.New("changed")))).To(BeEmpty())
	g.Expect(logged(apierrors.NewForbidden(leases, "l", errors.New("no")))).NotTo(BeEmpty())
	g.Expect(logged(apierrors.NewAlreadyExists(corev1.Resource("secrets"), "s"))).NotTo(BeEmpty())
	shutDown()
	g.Expect(logged(context.Canceled)).To(BeEmpty())
}
