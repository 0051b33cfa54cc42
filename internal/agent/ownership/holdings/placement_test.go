package holdings

import (
	"fmt"
	"slices"
	"testing"

	"github.com/example/memcached-operator/internal/contract"
)

// The first are test vectors of the jump hash. Running caches depend on all of them.
func TestAKeyKeepsItsShardInEveryRelease(t *testing.T) {
	for _, c := range []struct {
		hash         Hash
		shards, want int
	}{
		{1, 1, 0}, {42, 57, 43}, {0xDEAD10CC, 666, 361}, {256, 1024, 520}, {7, 0, -1},
	} {
		if got := c.hash.Shard(c.shards); got != c.want {
			t.Errorf("hash %d over %d shards is on %d, want %d", c.hash, c.shards, got, c.want)
		}
	}
	if got := HashOf([]byte("a")); got != 0xd24ec4f1a98c6e5b {
		t.Errorf("the hash of a is %x", got)
	}
}

func TestKeysMoveOnlyFromGiversToTakers(t *testing.T) {
	const keys = 20_000
	for _, sizes := range [][2]int{{3, 5}, {5, 2}, {1, 256}} {
		layout, moved := contract.Layout{Step: contract.Begun, From: sizes[0], To: sizes[1]}, 0.0
		for key := range keys {
			if from, to := HashOf(fmt.Append(nil, key)).candidates(layout); from != to {
				if moved++; !slices.Contains(layout.Givers(), from) || !slices.Contains(layout.Takers(), to) {
					t.Fatalf("%v: a key goes from %d to %d", sizes, from, to)
				}
			}
		}
		if least := 1 - float64(slices.Min(sizes[:]))/float64(slices.Max(sizes[:])); moved/keys > least+0.01 {
			t.Errorf("%v: a share of %.3f moves, where %.3f must", sizes, moved/keys, least)
		}
	}
}
