package steps

// Step is a point in the owner's side of a handover. Each is logged as it is reached.
type Step string

// The steps, in order.
const (
	Noting      Step = "Noting"      // changed keys are being noted, and nothing is copied yet
	Copying     Step = "Copying"     // the first items are on their way
	Copied      Step = "Copied"      // every item is, and the rounds of noted keys come next
	CaughtUp    Step = "CaughtUp"    // few keys remain, and the pause comes next
	Held        Step = "Held"        // clients wait, and the last round comes next
	Surrendered Step = "Surrendered" // the role is saved, and the grant is not yet sent
	Forwarding  Step = "Forwarding"  // clients go to the successor
)

// All lists every Step.
var All = []Step{Noting, Copying, Copied, CaughtUp, Held, Surrendered, Forwarding}
