package policy

import "ado-proxy/proxy/decision"

// Refusal is a decision against a request.
type Refusal struct {
	Reason decision.Reason
	// Operation is the id of the row that matched, if one did.
	Operation string
	// Detail goes in the log, so it holds no text that the client chose.
	Detail string
	// Hint says what would make the request allowed. Only the client sees it,
	// so it may quote the request.
	Hint string
}

// The refusals for a protected host that is not reached by TLS on port 443.
var (
	ErrPort      = &Refusal{Reason: decision.PortDenied, Detail: "a protected host is served on port 443 only"}
	ErrCleartext = &Refusal{Reason: decision.CleartextDenied, Detail: "a protected host is not served in cleartext", Hint: "use https://"}
)

// Error returns the message for the client.
func (r *Refusal) Error() string {
	if r.Hint == "" {
		return r.Detail
	}
	return r.Detail + "; " + r.Hint
}

func (c *Claim) refuse(reason decision.Reason, detail, hint string) *Refusal {
	return &Refusal{Reason: reason, Operation: c.op.ID, Detail: detail, Hint: hint}
}

// notOurs is the one answer for what is foreign and for what does not exist,
// so that the client cannot tell which.
func (c *Claim) notOurs() *Refusal {
	return c.refuse(decision.OutOfScopeResponse,
		"the resource does not exist or cannot be shown to belong to this job's scope",
		"check the id, or ask the pipeline's author to grant its project or repository")
}
