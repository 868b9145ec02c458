package policy

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"ado-proxy/proxy/catalog"
)

// Grant is a request that may be sent with the bearer. Only this package can
// make one: from a proved [Claim], or as a [Lookup].
type Grant struct {
	op                *catalog.Operation
	host              string
	rawPath, rawQuery string
	body              []byte
	// proof is nil for a lookup, whose response no client sees.
	proof *proof
}

// Prove finishes what [Policy.Authorize] began. It asks who owns the ids in the
// request, and checks and re-encodes the body of a POST. The error is a
// *[Refusal] or comes from owners.
func (c *Claim) Prove(body []byte, owners Owners) (Grant, error) {
	p := &proof{Claim: c, owners: owners}
	g := Grant{op: c.op, host: c.host, rawPath: c.target.rawPath, rawQuery: c.target.rawQuery, proof: p}
	if len(c.pending) > 0 {
		if err := p.settle(p.checkRequest); err != nil {
			return Grant{}, err
		}
	}
	var err error
	if c.batch != nil {
		g.rawQuery, err = p.narrowQuery()
	} else if c.op.Body != "" {
		g.body, err = p.confineBody(body)
	}
	if err != nil {
		return Grant{}, err
	}
	return g, nil
}

// narrowQuery drops from a batch the ids that are not ours. This is the one
// case where a target does not go upstream as it came: the service fails a
// batch for a missing id but not for a foreign one, which would tell them apart.
func (p *proof) narrowQuery() (string, error) {
	ours, err := p.ownWorkItems(p.batch)
	if err != nil || len(ours) == len(p.batch) {
		return p.target.rawQuery, err
	}
	pairs := strings.FieldsFunc(p.target.rawQuery, func(r rune) bool { return r == '&' })
	pairs[slices.Index(p.target.names, "ids")] = "ids=" + strings.Join(ours, ",")
	return strings.Join(pairs, "&"), nil
}

// Operation returns the row that allows the request.
func (g Grant) Operation() *catalog.Operation { return g.op }

// URL returns where to send the request. Opaque keeps net/http from encoding
// the path again.
func (g Grant) URL() *url.URL {
	return &url.URL{Scheme: "https", Host: g.host, Opaque: g.rawPath, RawQuery: g.rawQuery}
}

// Body returns what to send in a POST, and its media type.
func (g Grant) Body() (body []byte, mediaType string) {
	if g.op.Body == catalog.UploadPackBody {
		return g.body, "application/x-git-upload-pack-request"
	}
	return g.body, catalog.JSON
}

// ScreenFailure decides on a 4xx answer to the grant: nil if it may be relayed,
// since it cannot tell a missing work item or pull request from a foreign one.
func (g Grant) ScreenFailure(status int) error {
	p := g.proof
	organizationWide := func(r Ref) bool { return r.Kind == catalog.WorkItem || r.Kind == catalog.PullRequest }
	if status == http.StatusForbidden || status == http.StatusNotFound {
		if organizationWide(p.subject) || slices.ContainsFunc(p.parents, organizationWide) || p.subject.Kind == catalog.WikiName {
			return p.notOurs()
		}
		return nil
	}
	if !organizationWide(p.subject) {
		return nil
	}
	return p.settle(func() *Refusal {
		if !p.owns(p.subject.Kind, p.owner(p.subject)) {
			return p.notOurs()
		}
		return nil
	})
}
