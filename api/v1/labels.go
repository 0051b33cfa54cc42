package v1

// Labels that the operator selects by.
const (
	// NameLabel holds the name of the Memcached that an object belongs to.
	NameLabel = "cache.example.com/name"
	// ShardLabel holds a shard's number, from 0.
	ShardLabel = "cache.example.com/shard"
	// CopyLabel tells the pods of a shard's two Deployments apart, by the values a and b. Either may be the backup.
	CopyLabel = "cache.example.com/copy"
	// RouterLabel holds that name on a router's pod, which has no NameLabel.
	RouterLabel = "cache.example.com/router"
)

// Annotations that users set on a Memcached.
const (
	// RestartedAtAnnotation restarts the shards, one at a time, whenever its value changes.
	RestartedAtAnnotation = "cache.example.com/restarted-at"
	// PausedAnnotation, set to "true", stops the operator from changing the cache's objects.
	PausedAnnotation = "cache.example.com/paused"
)

// AllowDemosFromAnnotation on a namespace lists the namespaces whose Demos may put a cache in it,
// separated by commas. "*" stands for all.
const AllowDemosFromAnnotation = "cache.example.com/allow-demos-from"
