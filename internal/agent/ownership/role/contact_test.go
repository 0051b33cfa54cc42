package role

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

func TestAPodThatHearsNobodyServesAgainOnlyIfItHasNotBeenReplaced(t *testing.T) {
	g, began := NewWithT(t), time.Unix(1000, 0)
	var c Contact
	c.Silence(began)
	g.Expect(c.CutOff()).To(BeFalse(), "it has never had DNS")

	c.Reply(true, began)
	c.Silence(began.Add(CutOffAfter - time.Second))
	g.Expect(c.CutOff()).To(BeFalse())
	later := began.Add(CutOffAfter)
	c.Silence(later)
	g.Expect(c.CutOff()).To(BeTrue())

	beside, alone, noticed := c, c, c
	beside.Reply(false, later)
	alone.Reply(true, later)
	noticed.Notice(later)
	noticed.Silence(later.Add(time.Second))
	g.Expect([]bool{beside.CutOff(), alone.CutOff(), noticed.CutOff()}).To(Equal([]bool{true, false, false}))
}
