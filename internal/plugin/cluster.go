package plugin

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/operator/diagnosis"
	"github.com/example/memcached-operator/internal/operator/portforward"
)

// patience is how long the API server or a pod may take over one step.
const patience = 30 * time.Second

// cluster is the way to one namespace of a cluster.
type cluster struct {
	config    *rest.Config
	client    client.Reader
	namespace string
}

func openCluster(kube *genericclioptions.ConfigFlags) (cluster, error) {
	config, err := kube.ToRESTConfig()
	if err != nil {
		return cluster{}, err
	}
	namespace, _, err := kube.ToRawKubeConfigLoader().Namespace()
	if err != nil {
		return cluster{}, err
	}
	scheme := runtime.NewScheme()
	utilruntime.Must(corev1.AddToScheme(scheme))
	utilruntime.Must(cachev1.AddToScheme(scheme))
	reader, err := client.New(config, client.Options{Scheme: scheme})
	return cluster{config, reader, namespace}, err
}

// needing names the right that a refusal is for want of.
func (c cluster) needing(right string, err error) error {
	// A refused port-forward has only the words of its status.
	if apierrors.IsForbidden(err) || err != nil && strings.Contains(err.Error(), " is forbidden: ") {
		return fmt.Errorf("you need the right to %s in the namespace %s: %w", right, c.namespace, err)
	}
	return err
}

func (c cluster) get(ctx context.Context, resource, name string, into client.Object) error {
	key := client.ObjectKey{Namespace: c.namespace, Name: name}
	return c.needing("get "+resource+"/"+name, c.client.Get(ctx, key, into))
}

// pods come in a StatefulSet's order.
func (c cluster) pods(ctx context.Context, selector labels.Set) ([]corev1.Pod, error) {
	var pods corev1.PodList
	err := c.client.List(ctx, &pods, client.InNamespace(c.namespace), client.MatchingLabels(selector))
	slices.SortFunc(pods.Items, func(a, b corev1.Pod) int {
		if len(a.Name) != len(b.Name) {
			return len(a.Name) - len(b.Name)
		}
		return strings.Compare(a.Name, b.Name)
	})
	return pods.Items, c.needing("list pods", err)
}

func (c cluster) readyPods(ctx context.Context, selector labels.Set) ([]corev1.Pod, error) {
	pods, err := c.pods(ctx, selector)
	return slices.DeleteFunc(pods, func(pod corev1.Pod) bool { return !diagnosis.IsReady(&pod) }), err
}

// fetch gets a page from a pod's agent.
func (c cluster) fetch(ctx context.Context, pod string, port int, path string, read func(io.Reader) error) error {
	agent := &http.Client{Timeout: patience, Transport: &http.Transport{
		DisableKeepAlives: true,
		DialContext:       func(ctx context.Context, _, _ string) (net.Conn, error) { return c.dial(ctx, pod, port) },
	}}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+pod+path, nil)
	if err != nil {
		return err
	}
	response, err := agent.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the agent of %s answers with the status %d", pod, response.StatusCode)
	}
	return read(response.Body)
}

// dial gives a port-forward the deadlines that it lacks. The result has no buffer: a long write needs a reader.
func (c cluster) dial(ctx context.Context, pod string, port int) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	forward, err := portforward.Dial(ctx, c.config, client.ObjectKey{Namespace: c.namespace, Name: pod}, port)
	if err != nil {
		return nil, c.needing("create pods/portforward", err)
	}
	near, far := net.Pipe()
	go func() {
		_, _ = io.Copy(forward, far)
		_ = forward.Close()
	}()
	go func() {
		_, _ = io.Copy(far, forward)
		_ = far.Close()
	}()
	return near, nil
}
