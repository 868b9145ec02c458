package catalog

import "strings"

// Lower folds ASCII letters only, so that no other letter can pass for one in
// a literal, a parameter name or a host.
func Lower(s string) string {
	var lower []byte
	for i := range len(s) {
		if 'A' <= s[i] && s[i] <= 'Z' {
			if lower == nil {
				lower = []byte(s)
			}
			lower[i] += 'a' - 'A'
		}
	}
	if lower == nil {
		return s
	}
	return string(lower)
}

// IsGUID reports whether s is a GUID in its hyphenated form.
func IsGUID(s string) bool {
	return len(s) == 36 && s[8] == '-' && s[13] == '-' && s[18] == '-' && s[23] == '-' &&
		isHex(s[:8]) && isHex(s[9:13]) && isHex(s[14:18]) && isHex(s[19:23]) && isHex(s[24:])
}

// IsNumber reports whether s is a decimal id: 32 bits, no sign, no leading zero.
func IsNumber(s string) bool {
	const largest = "2147483647"
	return s != "" && (len(s) < len(largest) || len(s) == len(largest) && s <= largest) && (s[0] != '0' || s == "0") &&
		!strings.ContainsFunc(s, func(r rune) bool { return r < '0' || r > '9' })
}

// IsCommit reports whether s is a git object id, whole or abbreviated.
func IsCommit(s string) bool { return len(s) >= 7 && len(s) <= 40 && isHex(s) }

func isHex(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool {
		return (r < '0' || r > '9') && (r < 'a' || r > 'f') && (r < 'A' || r > 'F')
	})
}
