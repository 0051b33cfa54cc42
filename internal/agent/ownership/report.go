package ownership

import (
	"context"
	"errors"
	"slices"
	"syscall"
	"time"

	"github.com/example/memcached-operator/internal/agent/ownership/role"
	"github.com/example/memcached-operator/internal/agent/transfer/steps"
	"github.com/example/memcached-operator/internal/contract"
)

// A successor reports its failures once it has had so many in a row.
const failuresToReport = 3

// Ready answers a readiness probe.
func (p *Pod) Ready(ctx context.Context) bool {
	if status := p.status(); status.Phase.Owns() || !status.Via.IsValid() {
		if p.options.Watchdog.IsHung() {
			return false
		}
		if conn, err := p.options.Memcached.Dial(ctx); err == nil {
			_ = conn.Close()
		} else if !errors.Is(err, syscall.EAGAIN) { // busy is not dead
			return false
		}
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.broken == nil && !p.suspended && p.role.Probe()
}

// Respond returns unless the pod hangs.
func (p *Pod) Respond() { p.status() }

// Report takes the operator's notice, and says how the pod stands.
func (p *Pod) Report(notice contract.Notice) contract.Report {
	if p.update(func() { p.heed(notice, time.Now()) }) != nil {
		return contract.Report{}
	}
	// Only now has a pod that was fenced disowned its shard.
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.contact.Notice(time.Now())
	p.followContact()
	return p.report(time.Now())
}

func (p *Pod) heed(notice contract.Notice, now time.Time) {
	if notice.Fenced.Holds(p.options.Directory.UID(), p.options.Directory.IP()) {
		p.role.Fence()
	}
	if notice.Roster != nil {
		p.role.FailOver(notice.Roster.Failover, now)
	}
	if len(notice.Fenced) > len(p.notice.Fenced) {
		p.role.Reconsider()
	}
	p.notice, p.noticedAt = notice, now
	p.role.Hurry(time.Duration(notice.GraceSeconds)*time.Second, notice.NoSuccessor)
	p.learn(notice.Layout)
	if p.holdings != nil {
		p.holdings.Confirm(notice.Layout)
	}
}

func (p *Pod) report(now time.Time) contract.Report {
	status := p.role.Status()
	phase := status.Phase
	report := contract.Report{
		Owner: phase.Owns(), Serving: p.role.Serves(), Receiving: phase == role.Receiving || phase == role.Seeding,
		Move: p.record.Arrival, Stopping: status.Leaving,
	}
	if held := p.published; held != nil {
		report.Holdings, report.Leftovers = &held.Holdings, !held.Clean
	}
	if roster := p.notice.Roster; roster != nil {
		report.Membership = new(p.role.Membership(*roster))
	}
	failures := p.role.Failures()
	switch hopeless := failures > 0 && p.trouble.failure.Reason == contract.Unsupported; {
	case report.Owner:
	case failures >= failuresToReport, hopeless, p.role.Stuck(now):
		report.Failure = contract.Move{Outcome: p.trouble.failure.Outcome(), Time: p.trouble.since}
		report.Failure.Result = contract.Failed
		if p.role.Stuck(now) && report.Failure.Reason == contract.Interrupted {
			report.Failure.Reason = contract.Unreachable // what broke the copy off has lasted
		}
	}
	return report
}

// operatorsList returns the operator's last notice, unless it is older than an answer from DNS could be.
func (p *Pod) operatorsList() (notice contract.Notice, fresh bool) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.notice, len(p.notice.Pods) > 0 && time.Since(p.noticedAt) < p.options.Timing.DNSTTL
}

// trouble is why the pod has yet to take the shard over.
type trouble struct {
	failure steps.Failure
	since   time.Time
	// passing is set while it may be no more than DNS listing a pod that has ended.
	passing bool
}

// set keeps the first words for each reason, so that the status does not change with every attempt.
func (t *trouble) set(f *steps.Failure, passing bool) (news bool) {
	// Retiring the old pod breaks off an attempt, which must not hide why it was retired.
	lasting := []contract.Reason{contract.Unsupported, contract.TooBusy, contract.UntrackedChange}
	if f.Reason == contract.Interrupted && slices.Contains(lasting, t.failure.Reason) {
		return false
	}
	if news = t.failure.Reason != f.Reason; news || t.passing {
		*t = trouble{failure: *f, since: time.Now(), passing: passing}
	}
	return news
}

// or gives the outcome of an empty start.
func (t *trouble) or(reason contract.Reason, detail string) contract.Outcome {
	if t.failure.Reason == "" || t.passing {
		return steps.Fail(reason, detail).Outcome()
	}
	return t.failure.Outcome()
}
