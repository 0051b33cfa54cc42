package router

import "github.com/prometheus/client_golang/prometheus"

// counts are a core's.
type counts struct {
	requests, resent, brokenLinks int
	failedReads, failedChanges    int
	// These count the clients that were reset.
	stalled, undelivered int
	// replacedLogins counts sessions, and only in a standing.
	failedLogins, replacedLogins int
	latencies                    latencies
}

func (c *counts) add(other counts) {
	c.requests, c.resent, c.brokenLinks = c.requests+other.requests, c.resent+other.resent, c.brokenLinks+other.brokenLinks
	c.failedReads, c.failedChanges = c.failedReads+other.failedReads, c.failedChanges+other.failedChanges
	c.stalled, c.undelivered = c.stalled+other.stalled, c.undelivered+other.undelivered
	c.failedLogins, c.replacedLogins = c.failedLogins+other.failedLogins, c.replacedLogins+other.replacedLogins
	c.latencies.add(&other.latencies)
}

// Describe makes a Router a prometheus.Collector.
func (r *Router) Describe(descriptions chan<- *prometheus.Desc) {
	prometheus.DescribeByCollect(r, descriptions)
}

// Collect asks each core.
func (r *Router) Collect(metrics chan<- prometheus.Metric) {
	add := func(kind prometheus.ValueType, name, help string, value int, labels prometheus.Labels) {
		description := prometheus.NewDesc("memcached_router_"+name, help, nil, labels)
		metrics <- prometheus.MustNewConstMetric(description, kind, float64(value))
	}
	const gauge, counter = prometheus.GaugeValue, prometheus.CounterValue
	s, moving := r.standing(), 0
	if s.layout.Moving() && !s.layout.ClientsHash() {
		moving = 1
	}
	add(gauge, "connections", "Clients' open connections.", r.Connections(), nil)
	add(gauge, "max_connections", "The limit on those.", r.options.MaxConnections, nil)
	add(gauge, "shards", "Shards in the router's layout.", s.shards, nil)
	add(gauge, "shards_down", "Shards whose keys the router cannot serve.", s.down, nil)
	add(gauge, "moving", "1 while keys move between shards.", moving, nil)
	add(gauge, "replaced_login_connections", "Open connections whose login has been replaced.", s.replacedLogins, nil)
	add(gauge, "owed_deletes", "Keys to delete when their shards are back, since a noreply change has failed.",
		int(r.debts.keys.Load()), nil)
	add(counter, "failed_logins_total", "Logins that were refused.", s.failedLogins, nil)
	add(counter, "refused_connections_total", "Clients turned away at the limit.", r.Refused(), nil)
	add(counter, "requests_total", "Requests sent to shards. A get counts once for each.", s.requests, nil)
	add(counter, "resent_requests_total", "Requests that were turned away or cut short, and sent again.", s.resent, nil)
	add(counter, "broken_links_total", "Links to shards that broke.", s.brokenLinks, nil)
	s.latencies.collect(metrics)
	for kind, count := range map[string]int{"read": s.failedReads, "change": s.failedChanges} {
		add(counter, "failed_requests_total", "Reads that missed, and changes that failed, for want of a shard.", count,
			prometheus.Labels{"kind": kind})
	}
	for reason, count := range map[string]int{"stalled": s.stalled, "undelivered": s.undelivered} {
		add(counter, "reset_clients_total", "Clients that the router has reset.", count, prometheus.Labels{"reason": reason})
	}
}
