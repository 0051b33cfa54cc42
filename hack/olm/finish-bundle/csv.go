package main

import (
	"encoding/base64"
	"errors"
	"slices"
	"time"

	olm "github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// csv is a ClusterServiceVersion without a status.
type csv struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              olm.ClusterServiceVersionSpec `json:"spec"`
}

func (c *csv) manager() (*corev1.Container, error) {
	for _, deployment := range c.Spec.InstallStrategy.StrategySpec.DeploymentSpecs {
		containers := deployment.Spec.Template.Spec.Containers
		if i := slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == "manager" }); i >= 0 {
			return &containers[i], nil
		}
	}
	return nil, errors.New("the bundle has no container named manager")
}

// useOLMCertificate has the operator serve the certificate that OLM mounts. It then only reads its CRD.
func useOLMCertificate(c *csv) error {
	manager, err := c.manager()
	if err != nil {
		return err
	}
	const selfSigned = "--conversion-webhook=self-signed"
	i := slices.Index(manager.Args, selfSigned)
	if i < 0 {
		return errors.New("the manager has no argument " + selfSigned + " to replace")
	}
	manager.Args[i] = "--conversion-webhook=mounted"

	for _, permissions := range c.Spec.InstallStrategy.StrategySpec.ClusterPermissions {
		for i, rule := range permissions.Rules {
			if slices.Equal(rule.Resources, []string{"customresourcedefinitions"}) {
				permissions.Rules[i].Verbs = slices.DeleteFunc(rule.Verbs, func(verb string) bool { return verb == "patch" })
			}
		}
	}
	return nil
}

// listOperatorImage names the operator's own image where mirroring tools and OperatorHub look for it.
func listOperatorImage(c *csv) error {
	manager, err := c.manager()
	if err != nil {
		return err
	}
	metav1.SetMetaDataAnnotation(&c.ObjectMeta, "containerImage", manager.Image)
	if !slices.ContainsFunc(c.Spec.RelatedImages, func(r olm.RelatedImage) bool { return r.Image == manager.Image }) {
		c.Spec.RelatedImages = append(c.Spec.RelatedImages, olm.RelatedImage{Name: manager.Name, Image: manager.Image})
	}
	return nil
}

func setIcon(c *csv, svg []byte) {
	c.Spec.Icon = []olm.Icon{{MediaType: "image/svg+xml", Data: base64.StdEncoding.EncodeToString(svg)}}
}

// setCreatedAt keeps the time at which a version was first generated, so that generating it again changes nothing.
func setCreatedAt(c, previous *csv, now time.Time) {
	createdAt := previous.Annotations["createdAt"]
	if previous.Name != c.Name || createdAt == "" {
		createdAt = now.UTC().Format(time.RFC3339)
	}
	metav1.SetMetaDataAnnotation(&c.ObjectMeta, "createdAt", createdAt)
}
