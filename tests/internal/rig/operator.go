package rig

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/example/memcached-operator/internal/contract"
)

// StopOperator leaves the agents to themselves from now on.
func (s *Shard) StopOperator() { s.unattended.Store(true) }

// Retire ends a pod as the operator does under StartEmpty.
func (p *Pod) Retire() {
	p.retired.Store(true)
	p.Delete()
}

// DeleteWithin is Delete with a shorter grace period, in whole seconds.
func (p *Pod) DeleteWithin(grace time.Duration) {
	p.grace.Store(int64(grace.Seconds()))
	p.Delete()
}

// Excuse has the operator say that the pod cannot be the owner.
func (p *Pod) Excuse() { p.excused.Store(true) }

// Unlist takes the pod out of DNS and the Services, and leaves it running.
func (p *Pod) Unlist() { p.ended.Store(true) }

// Fence records the pod in the agents' Secret, as the operator does for one that is lost with its node.
func (p *Pod) Fence() { p.FenceBeside(p.shard.options.KeyFile) }

// FenceBeside records it in the Secret that has this key.
func (p *Pod) FenceBeside(keyFile string) {
	record := contract.FencedPod{UID: p.dir, LastIP: p.IP, SeekUntil: time.Now().Add(time.Minute).Unix()}
	if p.spec.Release == V1 {
		record.IP = p.IP
	}
	text, _ := json.Marshal(contract.Fenced{record})
	if err := os.WriteFile(filepath.Join(filepath.Dir(keyFile), contract.FencedKey), text, 0o600); err != nil {
		p.shard.t.Fatal(err)
	}
}

// Report is the last that the operator has heard.
func (p *Pod) Report() contract.Report {
	if report := p.report.Load(); report != nil {
		return *report
	}
	return contract.Report{}
}

// askAgents is the operator's part, which it plays unless the shard is at rest.
func (s *Shard) askAgents() {
	pods := s.podsThat(func(p *Pod) bool { return !p.spec.Plain })
	atRest := len(pods) == 1 && pods[0].serving() && pods[0].Report().Owner || s.name == ""
	if s.cache != nil {
		atRest = atRest && s.cache.atRest.Load() || s.cache.unattended.Load()
	}
	hasBackups := slices.ContainsFunc(pods, func(p *Pod) bool { return p.spec.Copies > 1 })
	if s.unattended.Load() || atRest && !hasBackups || hasBackups && s.cache.unattended.Load() {
		return
	}
	notice := noticeOf(pods)
	if hasBackups {
		s.failOver(pods, &notice)
	}
	for _, p := range pods {
		notice.GraceSeconds, notice.NoSuccessor = p.grace.Load(), p.retired.Load()
		if s.cache != nil {
			notice.Layout, notice.Reconnect = s.cache.Layout(), s.cache.reconnect()
		}
		if !hasBackups {
			p.ask(notice)
		} else if own := notice; !p.unheard.Load() && !p.isAsked.Swap(true) { // one that hangs holds up no other
			s.running.Go(func() {
				p.ask(own)
				p.isAsked.Store(false)
			})
		}
	}
	time.Sleep(tick)
}

func noticeOf(pods []*Pod) (notice contract.Notice) {
	for _, p := range pods {
		if notice.Pods = append(notice.Pods, p.IP); p.excused.Load() {
			notice.Excused = append(notice.Excused, p.IP)
		} else if p.spec.NeverStarts {
			notice.Unstarted = append(notice.Unstarted, p.IP)
		}
	}
	return notice
}

// ask returns nothing if the agent does not answer.
func (p *Pod) ask(notice contract.Notice) (report contract.Report) {
	body, _ := json.Marshal(notice)
	url := "http://" + p.address(forwardedPort) + contract.ReportPath
	response, err := kubelet.Post(url, "", bytes.NewReader(body))
	if err != nil {
		return report
	}
	defer response.Body.Close()
	if json.NewDecoder(response.Body).Decode(&report) == nil {
		p.report.Store(new(report))
		p.heardAt.Store(new(time.Now()))
	}
	return report
}
