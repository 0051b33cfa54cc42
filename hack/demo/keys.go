package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"time"

	"github.com/bradfitz/gomemcache/memcache"
	"golang.org/x/sync/errgroup"
)

const keyCount = 100_000

func keys() []string {
	all := make([]string, keyCount)
	for i := range all {
		all[i] = fmt.Sprint("session:", i)
	}
	return all
}

// fill stores each key as its own value.
func fill(server string, client *memcache.Client) error {
	const writers = 8
	client.MaxIdleConns = writers
	var writing errgroup.Group
	for share := range slices.Chunk(keys(), keyCount/writers) {
		writing.Go(func() error {
			for _, key := range share {
				if err := client.Set(&memcache.Item{Key: key, Value: []byte(key)}); err != nil {
					return err
				}
			}
			return nil
		})
	}
	if err := writing.Wait(); err != nil {
		return err
	}
	fmt.Printf("%s: stored %d keys\n", server, keyCount)
	return nil
}

func count(server string, client *memcache.Client) error {
	survived := 0
	for batch := range slices.Chunk(keys(), 500) {
		items, err := client.GetMulti(batch)
		if err != nil {
			return err
		}
		for key, item := range items {
			if string(item.Value) == key {
				survived++
			}
		}
	}
	fmt.Printf("%s: %d of %d keys survived\n", server, survived, keyCount)
	return nil
}

// keepUsing retries nothing. A request can fail where its connection is closed, as its pod leaves, or meets a crash.
func keepUsing(server string, client *memcache.Client) error {
	ctx, stop := context.WithCancel(context.Background())
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		stop()
	}()
	requests, missed, failed := 0, 0, 0
	servedAt, longestGap := time.Now(), time.Duration(0)
	for all := keys(); ctx.Err() == nil; time.Sleep(time.Millisecond) {
		item, err := client.Get(all[rand.IntN(len(all))])
		if requests++; err == nil {
			requests, err = requests+1, client.Set(item)
		}
		switch {
		case errors.Is(err, memcache.ErrCacheMiss):
			missed++
		case err != nil:
			failed++
		default:
			servedAt, longestGap = time.Now(), max(longestGap, time.Since(servedAt))
		}
	}
	fmt.Printf("%s: of %d requests, %d missed and %d failed; the longest wait was %.2f s\n",
		server, requests, missed, failed, longestGap.Seconds())
	return nil
}
