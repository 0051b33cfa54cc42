package transfer

import (
	"strconv"
	"time"

	"github.com/example/memcached-operator/internal/memcache"
)

const (
	// paceBytes is how much a server with extstore is sent between two looks at its free memory.
	paceBytes    = 1 << 20
	paceInterval = 2 * time.Millisecond
	// A writer that has done nothing for writerPatience has nothing that it can move. longestPace is well within the
	// time for which a giver waits.
	writerPatience = 200 * time.Millisecond
	longestPace    = time.Second
)

// freePagesWanted is 0 without extstore. With it, it is over half of the pages that memcached aims to keep free.
func freePagesWanted(stats map[string]string) int64 {
	if stats["extstore_limit_maxbytes"] == "" {
		return 0
	}
	share, _ := strconv.ParseFloat(stats["slab_automove_freeratio"], 64)
	memory, _ := strconv.ParseFloat(stats["limit_maxbytes"], 64)
	const most = 64
	return min(max(int64(share*memory/memcache.PageBytes)/2+1, 2), most)
}

// awaitWriter waits for extstore to free memory. A store that finds none evicts, however much room the volume has.
func (s *Sink) awaitWriter() error {
	var last [2]string
	for began, progressed := time.Now(), time.Now(); time.Since(began) < longestPace; time.Sleep(paceInterval) {
		stats, err := s.control.Stats()
		if err != nil {
			return err
		}
		free := stats.Int("slab_global_page_pool")
		if now := [2]string{stats["slab_global_page_pool"], stats["extstore_objects_written"]}; now != last {
			last, progressed = now, time.Now()
		}
		if free >= s.began.freePagesWanted || time.Since(progressed) >= writerPatience {
			break
		}
	}
	return nil
}
