package policy

import (
	"net/url"
	"strings"
	"unicode"
	"unicode/utf8"

	"ado-proxy/proxy/catalog"
	"ado-proxy/proxy/decision"
)

// MaxTargetBytes is twice what the service accepts.
const MaxTargetBytes = 16 << 10

// target is a request target that needs no repair. The raw parts go upstream
// and the decoded parts are judged; each decoded form has only one meaning.
type target struct {
	rawPath, rawQuery string
	// segments are decoded; lower holds the same in lower case.
	segments, lower []string
	// names are decoded and in lower case; values are decoded.
	names, values []string
}

func malformed(detail, hint string) *Refusal {
	return &Refusal{Reason: decision.MalformedTarget, Detail: detail, Hint: hint}
}

func parseTarget(raw string) (target, *Refusal) {
	switch {
	case len(raw) > MaxTargetBytes:
		return target{}, malformed("the target is longer than 16 KiB", "")
	case !strings.HasPrefix(raw, "/"):
		return target{}, malformed("the target is not a path", "")
	case strings.ContainsFunc(raw, func(r rune) bool { return r <= ' ' || r > '~' || r == '#' }):
		return target{}, malformed("the target holds a fragment, a space or a byte outside ASCII", "percent-encode it")
	}
	var t target
	t.rawPath, t.rawQuery, _ = strings.Cut(raw, "?")
	if refusal := t.parsePath(); refusal != nil {
		return target{}, refusal
	}
	return t, t.parseQuery()
}

func (t *target) parsePath() *Refusal {
	if t.rawPath == "/" {
		return nil
	}
	t.segments = strings.Split(strings.TrimSuffix(t.rawPath[1:], "/"), "/")
	t.lower = make([]string, len(t.segments))
	for i, raw := range t.segments {
		segment, err := url.PathUnescape(raw)
		switch {
		case err != nil || !utf8.ValidString(segment):
			return malformed("the path has bad percent-encoding", "")
		case strings.Trim(segment, ". ") == "": // Windows servers trim both
			return malformed("the path has an empty or dot segment", "")
		case strings.ContainsAny(segment, `/\%`):
			return malformed("a path segment decodes to a slash, a backslash or a percent sign",
				"address a saved query, an area or an iteration by its id, and a file or folder with ?path=")
		case strings.ContainsFunc(segment, unicode.IsControl):
			return malformed("a path segment decodes to a control character", "")
		}
		t.segments[i], t.lower[i] = segment, catalog.Lower(segment)
	}
	return nil
}

func (t *target) parseQuery() *Refusal {
	for pair := range strings.SplitSeq(t.rawQuery, "&") {
		if pair == "" {
			continue
		}
		rawName, rawValue, _ := strings.Cut(pair, "=")
		name, nameErr := url.QueryUnescape(rawName)
		value, valueErr := url.QueryUnescape(rawValue)
		if nameErr != nil || valueErr != nil {
			return malformed("the query has bad percent-encoding", "")
		}
		t.names, t.values = append(t.names, catalog.Lower(name)), append(t.values, value)
	}
	return nil
}

// underOrganization gives a legacy host's path the main host's form. Only the
// decoded segments change.
func (t *target) underOrganization(name string) {
	if len(t.lower) > 0 && t.lower[0] == "defaultcollection" {
		t.segments, t.lower = t.segments[1:], t.lower[1:]
	}
	t.segments = append([]string{name}, t.segments...)
	t.lower = append([]string{catalog.Lower(name)}, t.lower...)
}
