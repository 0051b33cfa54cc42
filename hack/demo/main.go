// Command demo sets a value on each memcached address it is given, and reads it back.
package main

import (
	"fmt"
	"os"
	"time"

	"github.com/bradfitz/gomemcache/memcache"
)

const (
	key = "greeting"

	// A new Service takes a moment to reach the node's DNS and proxy rules.
	patience = 20 * time.Second
)

func main() {
	servers := os.Args[1:]
	if len(servers) == 0 {
		fmt.Fprintln(os.Stderr, "usage: demo HOST:PORT...")
		os.Exit(2)
	}
	for shard, server := range servers {
		value := fmt.Sprintf("hello from shard %d", shard)
		if err := retry(func() error { return roundTrip(server, value) }); err != nil {
			fmt.Fprintf(os.Stderr, "%s: %v\n", server, err)
			os.Exit(1)
		}
		fmt.Printf("%s: set and read back %s = %q\n", server, key, value)
	}
}

func retry(attempt func() error) error {
	deadline := time.Now().Add(patience)
	for {
		if err := attempt(); err == nil || time.Now().After(deadline) {
			return err
		}
		time.Sleep(250 * time.Millisecond)
	}
}

func roundTrip(server, value string) error {
	// memcache.New would hide a failed lookup behind "no servers configured".
	var servers memcache.ServerList
	if err := servers.SetServers(server); err != nil {
		return err
	}
	client := memcache.NewFromSelector(&servers)
	defer client.Close()

	if err := client.Set(&memcache.Item{Key: key, Value: []byte(value)}); err != nil {
		return fmt.Errorf("set: %w", err)
	}
	item, err := client.Get(key)
	if err != nil {
		return fmt.Errorf("get: %w", err)
	}
	if string(item.Value) != value {
		return fmt.Errorf("set %q but read back %q", value, item.Value)
	}
	return nil
}
