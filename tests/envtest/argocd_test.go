package envtest_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	lua "github.com/yuin/gopher-lua"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	. "github.com/example/memcached-operator/tests/internal/fixture"
)

// healthOf judges the live object as Argo CD would: with its interpreter, and no library but the base.
func healthOf(object *unstructured.Unstructured) func() string {
	var config corev1.ConfigMap
	Expect(yaml.Unmarshal([]byte(ReadFile("config/argocd/health.yaml")), &config)).To(Succeed())
	script := config.Data["resource.customizations.health.cache.example.com_"+object.GetKind()]
	return func() string {
		Expect(cluster.Get(ctx, client.ObjectKeyFromObject(object), object)).To(Succeed())
		state := lua.NewState(lua.Options{SkipOpenLibs: true})
		defer state.Close()
		lua.OpenBase(state)
		state.SetGlobal("obj", toLua(state, object.Object))
		Expect(state.DoString(script)).To(Succeed())
		health := state.Get(-1)
		return state.GetField(health, "status").String() + ": " + state.GetField(health, "message").String()
	}
}

func toLua(state *lua.LState, value any) lua.LValue {
	table := state.NewTable()
	switch value := value.(type) {
	case map[string]any:
		for key, item := range value {
			table.RawSetString(key, toLua(state, item))
		}
	case []any:
		for _, item := range value {
			table.Append(toLua(state, item))
		}
	case string:
		return lua.LString(value)
	case int64:
		return lua.LNumber(value)
	case bool:
		return lua.LBool(value)
	}
	return table
}

var _ = Describe("Argo CD's health check", func() {
	It("follows a Memcached through its states", func() {
		health, cache := healthOf(ns.Add(Manifest("pages", "{"+Listed+"}"))), ns.Cache("pages")
		Expect(health()).To(HavePrefix("Progressing: The operator has yet to see"))
		operator := startOperator()
		Eventually(health).Should(HavePrefix("Healthy: Every shard serves"))

		cache.Change("{extraArgs: [-m10]}")
		Eventually(health).Should(MatchRegexp(`^Degraded: .*spec\.memory`))
		cache.Change("{extraArgs: null}")
		Eventually(health).Should(HavePrefix("Healthy"))

		Expect(cluster.TryEdit(cache.Object(), `{metadata: {annotations: {cache.example.com/paused: "true"}}}`)).To(Succeed())
		cache.Change("{threads: 2}")
		Eventually(health).Should(HavePrefix("Suspended"))

		By("not trusting a status that is of an older spec")
		operator.stop()
		cache.Change("{replicas: 2}")
		Expect(health()).To(HavePrefix("Progressing"))
	})

	It("tells a Demo that serves from one that cannot", func() {
		startOperator()
		Eventually(healthOf(ns.Add(DemoManifest("good", "{}")))).Should(HavePrefix("Healthy"))
		elsewhere := "{targetNamespace: " + newNamespace().Name + "}"
		Eventually(healthOf(ns.Add(DemoManifest("bad", elsewhere)))).Should(HavePrefix("Degraded"))
	})
})
