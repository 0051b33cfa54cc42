package httpserver

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"net"
	"net/http"
	"time"

	"github.com/example/memcached-operator/internal/agent/tasks"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/contract/curve"
)

const maxNoticeBytes = 64 << 10

// Operator says where and how a pod answers the operator's notices.
type Operator struct {
	// Forwarded is on loopback, and asks for no key: the operator must also hear a pod that has the wrong one.
	Forwarded string
	// Direct is on the pod's own address, and has TLS.
	Direct string
	TLS    *tls.Config
	// UID is the pod's.
	UID    string
	Report func(contract.Notice) contract.Report
	// Await and Curve are nil in a pod with no shard.
	Await func(context.Context, contract.Membership)
	Curve func(time.Time) curve.Shard
}

// Serve opens both ports, and has the group answer there.
func (o Operator) Serve(group *tasks.Group) error {
	mux := http.NewServeMux()
	mux.HandleFunc("POST "+contract.ReportPath, o.answer)
	if o.Await != nil {
		mux.HandleFunc("POST "+contract.AwaitPath, o.await)
		mux.HandleFunc("GET "+curve.Path, func(w http.ResponseWriter, _ *http.Request) {
			_ = json.NewEncoder(w).Encode(o.Curve(time.Now()))
		})
	}
	forwarded, err := net.Listen("tcp", o.Forwarded)
	if err != nil {
		return err
	}
	serve(group, forwarded, mux)
	direct, err := tls.Listen("tcp", o.Direct, o.TLS)
	if err == nil {
		serve(group, direct, mux)
	}
	return err
}

func (o Operator) answer(w http.ResponseWriter, r *http.Request) {
	var notice contract.Notice
	switch err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxNoticeBytes)).Decode(&notice); {
	case err != nil:
		http.Error(w, err.Error(), http.StatusBadRequest)
	case notice.UID != "" && notice.UID != o.UID:
		http.Error(w, "the notice is for another pod", http.StatusMisdirectedRequest)
	default:
		_ = json.NewEncoder(w).Encode(o.Report(notice))
	}
}

func (o Operator) await(w http.ResponseWriter, r *http.Request) {
	var await contract.Await
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxNoticeBytes)).Decode(&await); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), await.Within)
	defer cancel()
	o.Await(ctx, await.Known)
}
