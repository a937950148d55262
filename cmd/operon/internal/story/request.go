package story

import (
	"encoding/json"

	authenticationv1 "k8s.io/api/authentication/v1"
	"sigs.k8s.io/yaml"

	"github.com/operon-dev/operon/rules"
)

func (r *reader) request(n *rules.Node) {
	r.keys(n, "a request", "get", "user", "reply")
	if n.Get("get") == nil || n.Get("reply") == nil {
		r.errs.Addf(n.Pos, "a request needs get, a path with its query, and reply, a pattern or null")
		return
	}
	r.text(n.Get("get"))
	r.mapping(n.Get("user"), "user")
	r.pattern(n.Get("reply"))
}

// request checks what an Endpoint answers.
func (p *player) request(m matcher, n *rules.Node) rules.Errors {
	var user authenticationv1.UserInfo
	if given := n.Get("user"); given != nil {
		text, err := json.Marshal(p.expand(given))
		if err == nil {
			err = yaml.UnmarshalStrict(text, &user)
		}
		if err != nil {
			return mismatch(given, "a user is {username, uid, groups, extra}: %w", err)
		}
	}
	reply, err := p.sim.Ask(n.Get("get").Text(), user)
	if err != nil {
		return mismatch(n.Get("get"), "%w", err)
	}
	if reply == nil {
		return m.match(n.Get("reply"), nil, "reply")
	}
	return m.match(n.Get("reply"), reply, "reply")
}
