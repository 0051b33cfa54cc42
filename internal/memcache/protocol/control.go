package protocol

// refusals are the commands that would undo the spec until the next restart, each with the way to have it for good. A
// name alone stands for all its forms.
var refusals = map[string]string{
	"cache_memlimit":      "set spec.memory",
	"shutdown":            "delete the pod, or set spec.replicas",
	"extstore":            "set spec.storage or spec.extraArgs",
	"lru":                 "set spec.extraArgs",
	"slabs automove":      "set spec.extraArgs",
	"lru_crawler sleep":   "set spec.extraArgs",
	"lru_crawler tocrawl": "set spec.extraArgs",
	"lru_crawler disable": "keys must stay listable, to outlive a restart",
}

// parseControl reads a command that steers the server.
func (p *Parser) parseControl(tokens [][]byte) {
	name := string(tokens[0])
	if _, whole := refusals[name]; !whole && len(tokens) > 1 {
		name += " " + string(tokens[1])
	}
	switch advice, refused := refusals[name]; {
	case !refused:
		p.request.Kind = Read
	case isNoreply(tokens):
		p.answer("")
	default:
		p.answer("CLIENT_ERROR " + name + " is not allowed: " + advice + "\r\n")
	}
}
