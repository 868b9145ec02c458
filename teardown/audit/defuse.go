package audit

import (
	"strings"
	"unicode"
)

const maxTextRunes = 512

// defuse makes an artifact's text one short line that can neither steer a
// terminal, nor reorder what is around it, nor start a logging command.
func defuse(text string) string {
	safe := make([]rune, 0, min(len(text), maxTextRunes))
	for _, r := range text {
		if len(safe) >= maxTextRunes {
			break
		}
		if !unicode.IsPrint(r) {
			r = ' '
		}
		if r == '#' && len(safe) > 0 && safe[len(safe)-1] == '#' {
			safe = append(safe, ' ')
		}
		safe = append(safe, r)
	}
	return strings.TrimSpace(string(safe))
}

// codeSpan keeps defused text from being a link, a mention, markup or the end
// of a table cell. Unlike escapes, that holds in every dialect of Markdown.
func codeSpan(text string) string {
	if text == "" {
		return ""
	}
	return "`" + strings.NewReplacer("`", "'", "|", "¦", `\`, "∖").Replace(text) + "`"
}
