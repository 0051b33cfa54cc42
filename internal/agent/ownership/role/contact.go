package role

import "time"

// CutOffAfter is less than Kubernetes and the operator need to replace a pod whose node has fallen silent: at least
// 40 s to notice, 10 s to evict it, and 15 s to fence it.
const CutOffAfter = 45 * time.Second

// Contact tells whether a pod may have been replaced without knowing it. Such a pod keeps its contents, and serves
// none. Its witnesses are DNS and the operator.
type Contact struct {
	// heardAt stays zero in a pod that has never had DNS, and so cannot tell.
	heardAt time.Time
	cutOff  bool
}

// CutOff says whether the pod must not serve.
func (c *Contact) CutOff() bool { return c.cutOff }

// Silence notes that DNS has given no reply at all.
func (c *Contact) Silence(now time.Time) {
	c.cutOff = c.cutOff || !c.heardAt.IsZero() && now.Sub(c.heardAt) >= CutOffAfter
}

// Reply notes any reply of DNS, and whether that lists this pod as the shard's only one.
func (c *Contact) Reply(alone bool, now time.Time) { c.heardAt, c.cutOff = now, c.cutOff && !alone }

// Notice notes that the operator has been heard, which would have fenced the pod by now.
func (c *Contact) Notice(now time.Time) {
	c.cutOff = false
	if !c.heardAt.IsZero() {
		c.heardAt = now
	}
}
