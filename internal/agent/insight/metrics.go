package insight

import (
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/example/memcached-operator/internal/contract/curve"
)

var (
	predictedHits = prometheus.NewDesc("memcached_agent_predicted_hit_ratio",
		"The hit rate of recent reads, had the shard been of this multiple of its size.", []string{"size"}, nil)
	recommendedReplicas = prometheus.NewDesc("memcached_agent_recommended_replicas",
		"The number of shards that this shard's curve advises for the cache.", nil, nil)
)

// Describe makes a Curve a prometheus.Collector.
func (c *Curve) Describe(descriptions chan<- *prometheus.Desc) {
	descriptions <- predictedHits
	descriptions <- recommendedReplicas
}

// Collect advises the present size while it cannot tell, since an autoscaler takes a missing series for zero.
func (c *Curve) Collect(metrics chan<- prometheus.Metric) {
	shard := c.Read(time.Now())
	for size := 0.25; size <= joint && shard.Enough; size *= 2 {
		metrics <- prometheus.MustNewConstMetric(predictedHits, prometheus.GaugeValue, shard.At(size).HitRate,
			strconv.FormatFloat(size, 'f', -1, 64))
	}
	shard.Enough = shard.Enough && !shard.Idle
	if shard.Shards > 0 {
		advice := curve.Cache{shard}.Advise(shard.Shards, curve.DefaultGoal(shard.Shards))
		metrics <- prometheus.MustNewConstMetric(recommendedReplicas, prometheus.GaugeValue, float64(advice.Replicas))
	}
}
