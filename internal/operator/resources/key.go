package resources

import (
	"reflect"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Key identifies a typed object within a namespace.
type Key struct{ Kind, Name string }

// KeyOf goes by the Go type, because clients leave a typed object's kind empty.
func KeyOf(object client.Object) Key {
	return Key{Kind: reflect.TypeOf(object).Elem().Name(), Name: object.GetName()}
}

func (k Key) String() string { return k.Kind + " " + k.Name }

// Blank returns an object with only the kind and name of another.
func Blank(like client.Object) client.Object {
	object := reflect.New(reflect.TypeOf(like).Elem()).Interface().(client.Object)
	object.GetObjectKind().SetGroupVersionKind(like.GetObjectKind().GroupVersionKind())
	object.SetNamespace(like.GetNamespace())
	object.SetName(like.GetName())
	return object
}
