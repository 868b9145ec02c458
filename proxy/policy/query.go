package policy

import (
	"slices"
	"strings"
	"unicode"

	"ado-proxy/proxy/decision"
)

// maxValueBytes holds a full batch of ids, a long list of fields or a deep path.
const maxValueBytes = 4096

func (c *Claim) checkQuery(a accept, hasBody bool) *Refusal {
	refuse := func(detail, hint string) *Refusal { return c.refuse(decision.QueryNotAllowed, detail, hint) }
	for i, name := range c.target.names {
		value, param := c.target.values[i], c.op.Param(name)
		switch {
		case param == nil && name != apiVersion:
			return refuse("a query parameter is not one that the operation takes", "it takes "+c.parameterList())
		case slices.Contains(c.target.names[:i], name):
			return refuse("a query parameter is repeated", "give each once")
		case param == nil:
		case len(value) > maxValueBytes || strings.ContainsFunc(value, unicode.IsControl):
			return refuse("the value of "+param.Name+" is longer than 4 KiB or holds a control character", "")
		case !param.Accepts(value):
			return refuse("the value of "+param.Name+" is not allowed", "the operation takes "+param.String())
		}
	}
	for i := range c.op.Query {
		if param := &c.op.Query[i]; param.Required && !slices.ContainsFunc(c.target.names, func(name string) bool { return c.op.Param(name) == param }) {
			return refuse("the query parameter "+param.Name+" is missing", "the operation takes "+c.parameterList())
		}
	}
	switch {
	case hasBody && c.op.Body == "":
		return refuse("the operation takes no body", "")
	case a.reshapes:
		return refuse("Accept has a parameter other than api-version", "leave it out")
	case !a.servedBy(c.op.Media):
		return refuse("Accept asks for a type that the operation does not serve", "it serves "+strings.Join(c.op.Media, ", "))
	}
	return nil
}

func (c *Claim) parameterList() string {
	names := []string{apiVersion}
	for _, param := range c.op.Query {
		names = append(names, param.Name)
	}
	return strings.Join(names, ", ")
}
