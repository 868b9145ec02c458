package policy

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// SameName reports whether two names of a project or repository are the same.
func SameName(a, b string) bool { return fold(a) == fold(b) }

// fold maps a name to its caseless form. strings.EqualFold will not do: it
// takes the Kelvin sign for K and the long s for S, which would let a
// look-alike name borrow a grant.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if upper := unicode.ToUpper(r); (r < utf8.RuneSelf) == (upper < utf8.RuneSelf) {
			return upper
		}
		return r
	}, name)
}
