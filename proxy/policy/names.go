package policy

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"ado-proxy/proxy/catalog"
)

// SameName reports whether two names of a project or repository are the same.
func SameName(a, b string) bool { return fold(a) == fold(b) }

// fold maps a name to its caseless form. strings.EqualFold will not do: it
// takes the Kelvin sign for K and the long s for S, which would let a
// look-alike name borrow a grant.
func fold(name string) string {
	if !strings.ContainsFunc(name, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return catalog.Lower(name)
	}
	return strings.Map(func(r rune) rune {
		if r < utf8.RuneSelf {
			return unicode.ToLower(r)
		}
		if upper := unicode.ToUpper(r); upper >= utf8.RuneSelf {
			return upper
		}
		return r
	}, name)
}
