//go:build bench

package operator_test

import (
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/contract/proof"
	"github.com/example/memcached-operator/internal/operator/resources"
	. "github.com/example/memcached-operator/tests/internal/fixture"
)

// proofs has each cache's *tls.Config, by the server name that the operator asks for.
var proofs sync.Map

// simulateAgents answers at every pod's address. The benchmark has a network of its own, in which those are all local.
func simulateAgents() {
	GinkgoHelper()
	listener := Must(tls.Listen("tcp", fmt.Sprint(":", contract.OperatorPort), &tls.Config{
		GetConfigForClient: func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
			if config, known := proofs.Load(hello.ServerName); known {
				return config.(*tls.Config), nil
			}
			return nil, proof.ErrWrongKey
		},
	}))
	server := &http.Server{ErrorLog: log.New(io.Discard, "", 0), Handler: http.HandlerFunc(
		func(w http.ResponseWriter, r *http.Request) {
			var notice contract.Notice
			if json.NewDecoder(r.Body).Decode(&notice) == nil {
				_ = json.NewEncoder(w).Encode(Obeyed(notice))
			}
		})}
	go func() { _ = server.Serve(listener) }()
	DeferCleanup(server.Close)
}

// mountKeys gives the simulated agents the keys of a cluster's caches, as they are made.
func mountKeys(cluster *Cluster) {
	GinkgoHelper()
	follow(cluster, gauge{&corev1.SecretList{}, func(object client.Object) int {
		key, cache := object.(*corev1.Secret).Data[resources.HandoverKey], object.GetLabels()[cachev1.NameLabel]
		if key != nil && cache != "" {
			config := Must(proof.ForOperator(key, object.GetNamespace(), cache))
			proofs.Store(config.ServerName, config)
		}
		return 0
	}})
}
