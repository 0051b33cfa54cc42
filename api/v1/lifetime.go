package v1

import (
	"fmt"
	"math"
	"strings"
	"time"
)

// Lifetime is a time in days, hours, minutes and seconds, such as 90m, 1h30m or 2d.
type Lifetime string

// Duration reads the lifetime. It is a Go duration that may begin with days.
func (l Lifetime) Duration() (time.Duration, error) {
	days, rest, hasDays := strings.Cut(string(l), "d")
	if !hasDays {
		days, rest = "0", days
	} else if rest == "" {
		rest = "0"
	}
	perDay, daysErr := time.ParseDuration(days + "h")
	remainder, restErr := time.ParseDuration(rest)

	valid := daysErr == nil && restErr == nil && strings.Trim(days, "0123456789.") == "" && remainder >= 0
	if !valid || perDay > (math.MaxInt64-remainder)/24 || 24*perDay+remainder == 0 {
		return 0, fmt.Errorf("%.40q is not a time such as 90m, 1h30m or 2d", string(l))
	}
	return 24*perDay + remainder, nil
}
