package peer

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/internal/contract"
)

var oldKey, newKey = []byte(strings.Repeat("o", 32)), []byte(strings.Repeat("n", 32))

func TestAReplacedKeyCountsFromTheChange(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, file := NewWithT(t), filepath.Join(t.TempDir(), "key")
		g.Expect(os.WriteFile(file, oldKey, 0o600)).To(Succeed())
		d, err := NewDirectory(Options{KeyFile: file})
		g.Expect(err).NotTo(HaveOccurred())

		g.Expect(os.WriteFile(file, newKey, 0o600)).To(Succeed())
		d.ReadKey()
		time.Sleep(contract.KeyOverlap)
		g.Expect(d.key.valid()).To(Equal([][]byte{newKey}))
	})
}

func TestANewPodTakesTheLastKeyForAsLongAsItsSecretSays(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, dir := NewWithT(t), t.TempDir()
		last, _ := json.Marshal([]contract.LastKey{{Key: oldKey, Until: time.Now().Add(time.Hour)}})
		g.Expect(os.WriteFile(filepath.Join(dir, contract.LastKeysFile), last, 0o600)).To(Succeed())
		g.Expect(os.WriteFile(filepath.Join(dir, "key"), newKey, 0o600)).To(Succeed())
		k := &key{file: filepath.Join(dir, "key")}

		g.Expect(k.valid()).To(HaveExactElements(newKey, oldKey))
		time.Sleep(time.Hour)
		g.Expect(k.valid()).To(Equal([][]byte{newKey}))
	})
}
