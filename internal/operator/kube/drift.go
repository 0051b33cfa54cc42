package kube

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/managedfields"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/typed"
	"sigs.k8s.io/structured-merge-diff/v6/value"

	"github.com/example/memcached-operator/internal/operator/resources"
)

// drift lists the fields that a change would put back.
func (a *Applier) drift(change *Change) ([]string, error) {
	fields, values, err := a.difference(change.config, change.Live)
	admitted := a.lastMatch(change.Live).admitted
	if err != nil || len(fields) > 0 && values != admitted {
		return fields, err
	}
	return nil, a.remember(change.Desired, change.Live, admitted)
}

// accept takes the answer to an apply as the closest that an object can come to the desired one.
func (a *Applier) accept(change *Change, stored client.Object) error {
	_, values, err := a.difference(change.config, stored)
	if err != nil {
		return err
	}
	return a.remember(change.Desired, stored, values)
}

// difference merges config into live as the API server would, list keys and all. It returns the fields
// that change, and a text that tells one such difference from another.
func (a *Applier) difference(config *unstructured.Unstructured, live client.Object) ([]string, string, error) {
	live.GetObjectKind().SetGroupVersionKind(config.GroupVersionKind())
	schemas := a.schemas
	if !clientgoscheme.Scheme.Recognizes(config.GroupVersionKind()) {
		schemas = managedfields.NewDeducedTypeConverter() // every list is then ours as a whole
	}
	before, err := schemas.ObjectToTyped(live, typed.AllowDuplicates)
	if err != nil {
		return nil, "", fmt.Errorf("reading %s: %w", resources.KeyOf(live), err)
	}
	desired, err := schemas.ObjectToTyped(config)
	if err != nil {
		return nil, "", fmt.Errorf("reading the desired %s: %w", resources.KeyOf(live), err)
	}
	after, err := before.Merge(desired)
	if err != nil {
		return nil, "", fmt.Errorf("merging %s: %w", resources.KeyOf(live), err)
	}
	comparison, err := before.Compare(after)
	if err != nil || comparison.IsSame() {
		return nil, "", err
	}

	changed := comparison.Modified.Union(comparison.Added).Union(comparison.Removed).Leaves()
	var fields []string
	changed.Iterate(func(path fieldpath.Path) { fields = append(fields, strings.TrimPrefix(path.String(), ".")) })
	values, err := value.ToJSON(before.ExtractItems(changed).AsValue())
	return fields, changed.String() + string(values), err
}
