package rollout

import (
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/operator/resources"
)

var withTwoCopies = resources.NewRevision(
	&cachev1.Memcached{Spec: cachev1.MemcachedSpec{Copies: 2}}, resources.Defaults{})

func ofCopy(name string) trait {
	return func(p *testPod) {
		p.Labels[cachev1.CopyLabel], p.Annotations = name, withTwoCopies.Template.DeepCopy().Annotations
	}
}

func member(m contract.Membership) trait {
	return func(p *testPod) {
		m.Member, m.Epoch.Line = contract.Member{UID: string(p.UID), Run: 3}, 1<<63
		says(contract.Report{Owner: m.Owner, Serving: true, Membership: new(m)})(p)
	}
}

func observeTwoCopies(pods ...traits) Observation {
	o := observe(pods...)
	o.Revision, o.Deployment.Spec.Template = withTwoCopies, withTwoCopies.Template
	o.Second = o.Deployment.DeepCopy()
	return o
}

var (
	first, second = ofCopy("a"), ofCopy("b")
	backed        = traits{first, ready, member(contract.Membership{Owner: true, Backups: []string{"b"}})}
	inSync        = traits{second, ready, member(contract.Membership{InSync: true})}
)

func TestHowAShardsBackupStands(t *testing.T) {
	alone := traits{first, ready, member(contract.Membership{Owner: true})}
	for state, pods := range map[cachev1.Backup][]traits{
		{Pod: "b", State: cachev1.BackupInSync}:  {backed, inSync},
		{Pod: "b", State: cachev1.BackupCopying}: {alone, {second, receiving}},
		{State: cachev1.BackupMissing}:           {alone, {second, ready, inDoubt}},
	} {
		g, o := NewWithT(t), observeTwoCopies(pods...)
		shard, _ := Assess(o, now)
		status, _ := StatusOf(o, shard, now)
		g.Expect(status).To(And(HaveField("State", cachev1.ShardServing), HaveField("Backup", &state)))
		g.Expect(shard.Complete).To(Equal(state.State == cachev1.BackupInSync))
		g.Expect(Questions(o, now)).To(And(HaveLen(2), HaveEach(HaveField("Listen", true))))
	}
}

func TestABackupStaysInSyncWhileTheShardIsHandedOn(t *testing.T) {
	o := observeTwoCopies(traits{first, ready, member(contract.Membership{Owner: true})}, inSync)
	NewWithT(t).Expect(o.backup(now)).To(Equal(cachev1.Backup{Pod: "b", State: cachev1.BackupInSync}))
}

func TestAPodIsDroppedOnlyOnceTheRecordIsStoredAndAccepted(t *testing.T) {
	g := NewWithT(t)
	o := observeTwoCopies(backed, traits{second, ready, member(contract.Membership{InSync: true, Silent: []string{"a"}})})
	fenced := func() contract.Fenced {
		_, remedy := Assess(o, now)
		return remedy.Fence
	}
	record := o.NextFailover()
	g.Expect(record).To(Equal(&cachev1.Failover{Epoch: "8000000000000000/0", Survivor: "b/3", Dropped: []string{"a"}}))
	g.Expect(Questions(o, now)["b"].Notice.Roster.Failover).To(BeZero())

	o.Last.Failover = record
	survivor := o.Heard["b"].Membership
	g.Expect(o.NextFailover()).To(BeNil())
	g.Expect(Questions(o, now)["b"].Notice.Roster.Failover).
		To(Equal(contract.Failover{Epoch: survivor.Epoch, Survivor: survivor.Member, Dropped: []string{"a"}}))
	g.Expect(fenced()).To(BeEmpty())

	survivor.Epoch.Number, survivor.Silent = 1, nil
	g.Expect(fenced()).To(Equal(contract.Fenced{{UID: "a"}}))
}

func TestTheSecondDeploymentFollowsTheFirst(t *testing.T) {
	oldFirst, oldSecond := traits{first, earlier, ready}, traits{second, earlier, ready}
	for name, c := range map[string]struct {
		pods  []traits
		waits bool
	}{
		"until that has a new pod":        {[]traits{oldFirst, oldSecond}, true},
		"until the new pod is ready":      {[]traits{oldFirst, {first}, oldSecond}, true},
		"until the old pod has gone":      {[]traits{append(oldFirst, evicted), {first, ready}, oldSecond}, true},
		"and no longer":                   {[]traits{{first, ready}, oldSecond}, false},
		"unless the old pod waits for it": {[]traits{append(oldFirst, evicted), {first, ready}, {second, earlier}}, false},
	} {
		o := observeTwoCopies(c.pods...)
		o.Second = &appsv1.Deployment{}
		NewWithT(t).Expect(o.SecondWaits(withTwoCopies, now)).To(Equal(c.waits), name)
	}
}

func TestARouterThatIsCutOffIsDroppedOnlyWhileAnotherServes(t *testing.T) {
	reaches := traits{ready, says(contract.Report{Router: &contract.RouterReport{IsSteady: true}})}
	isJustBack := traits{ready, says(contract.Report{Router: &contract.RouterReport{}})}
	cutOff := traits{ready, says(contract.Report{Router: &contract.RouterReport{Unreached: 2, IsCutOff: true}})}
	for name, c := range map[string]struct {
		pods    []traits
		dropped bool
	}{
		"silent":                    {[]traits{{ready, unheard}, reaches}, true},
		"reaching no shard":         {[]traits{cutOff, reaches}, true},
		"not in the Service":        {[]traits{{unheard}, reaches}, false},
		"no better than the rest":   {[]traits{cutOff, cutOff}, false},
		"the later to find a shard": {[]traits{cutOff, isJustBack}, false},
		"after another":             {[]traits{cutOff, reaches, {evicted}}, false},
	} {
		o := observe(c.pods...)
		dropped := Routers{Pods: o.Pods, Heard: o.Heard}.Unreachable(now)
		var want *corev1.Pod
		if c.dropped {
			want = o.Pods[0]
		}
		NewWithT(t).Expect(dropped).To(BeIdenticalTo(want), name)
	}
}
