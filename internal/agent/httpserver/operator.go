package httpserver

import (
	"encoding/json"
	"net/http"

	"github.com/example/memcached-operator/internal/agent/tasks"
	"github.com/example/memcached-operator/internal/contract"
)

// ServeOperator opens the operator's port, and has the group answer its notices there.
func ServeOperator(group *tasks.Group, address string, report func(contract.Notice) contract.Report) error {
	const maxNoticeBytes = 64 << 10
	mux := http.NewServeMux()
	mux.HandleFunc("POST "+contract.ReportPath, func(w http.ResponseWriter, r *http.Request) {
		var notice contract.Notice
		if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxNoticeBytes)).Decode(&notice); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		_ = json.NewEncoder(w).Encode(report(notice))
	})
	return serve(group, address, mux)
}
