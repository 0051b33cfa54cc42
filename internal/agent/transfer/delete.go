package transfer

import (
	"cmp"
	"context"

	"github.com/example/memcached-operator/internal/memcache"
)

// Delete removes the items that doomed picks, one by one, while the server goes on serving the others.
func (s Server) Delete(ctx context.Context, doomed func(key []byte) bool) (deleted int, err error) {
	return s.deleteEntries(ctx, func(e memcache.Entry) bool { return doomed(e.Key) })
}

func (s Server) deleteEntries(ctx context.Context, doomed func(memcache.Entry) bool) (deleted int, err error) {
	conn, err := s.OpenBinary(ctx)
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	var deletions memcache.Deletions
	var failure error
	err = s.List(ctx, func(e memcache.Entry) bool {
		if doomed(e) {
			deleted++
			if deletions.Add(e.Key) {
				failure = conn.Delete(&deletions)
			}
		}
		return failure == nil
	})
	return deleted, cmp.Or(err, failure, conn.Delete(&deletions))
}
