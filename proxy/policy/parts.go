package policy

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"ado-proxy/proxy/catalog"
)

// maxDepth bounds how deep the rules follow a response. The service's deepest
// are under 20.
const maxDepth = 64

// part is a value that a rule speaks of.
type part struct {
	rule  *catalog.Rule
	value gjson.Result
	// start is where a cut begins: at the key, for an object's member.
	start int
	// holder is the text of the object or list that the value is in.
	holder string
}

func (p part) end() int { return p.value.Index + len(p.value.Raw) }

// cursor is a rule and what is left of its path.
type cursor struct {
	rule *catalog.Rule
	rest []string
}

// walk visits a response once for all its rules.
type walk struct {
	parts []part
	// misshapen is set when a rule could not be applied, as when its list is not one.
	misshapen bool
	// escapes is set if a key might be spelled in a way that a search would miss.
	escapes bool
}

var escapedLetter = regexp.MustCompile(`\\u00[4-7]`)

// findParts returns the parts in the order of the text, an outer one first.
func findParts(root gjson.Result, rules []catalog.Rule) ([]part, bool) {
	w := walk{escapes: escapedLetter.MatchString(root.Raw)}
	var cursors []cursor
	for i := range rules {
		rule := &rules[i]
		if rule.At == "value[]" && rule.Shape != catalog.InPath && !hasKey(root, "value") {
			return nil, false
		}
		if w.mayHold(root.Raw, rule.Steps) {
			cursors = append(cursors, cursor{rule, rule.Steps})
		}
	}
	w.visit(part{value: root, start: root.Index}, cursors, 0)
	return w.parts, !w.misshapen
}

func hasKey(object gjson.Result, name string) bool {
	for key := range object.ForEach {
		if key.Str == name {
			return true
		}
	}
	return false
}

// mayHold is false if a key on the path is nowhere in the text, which is far
// quicker to learn than to walk.
func (w *walk) mayHold(text string, path []string) bool {
	return w.escapes || !slices.ContainsFunc(path, func(step string) bool {
		return step != "[]" && step[0] != '*' && !strings.Contains(text, step)
	})
}

func (w *walk) visit(at part, cursors []cursor, depth int) {
	v, descend := at.value, false
	for _, c := range cursors {
		switch {
		case len(c.rest) == 0:
			// A null says nothing, but one in a list would still be counted.
			if v.Type != gjson.Null || at.start == v.Index {
				at.rule = c.rule
				w.parts = append(w.parts, at)
			}
		case c.rest[0] == "**":
			descend = descend || v.Type == gjson.JSON && w.mayHold(v.Raw, c.rest)
		case v.Type != gjson.JSON: // such as a variable group given by its id
			w.misshapen = w.misshapen || c.rest[0] == "[]" && v.Type != gjson.Null
		case (c.rest[0] == "[]") != v.IsArray() && c.rest[0] != "*":
			w.misshapen = true
		default:
			descend = true
		}
	}
	if !descend {
		return
	}
	if depth == maxDepth {
		w.misshapen = true
		return
	}

	next := make([]cursor, 0, 8)
	isArray := v.IsArray()
	for key, child := range v.ForEach {
		step, childStart := key.Str, key.Index
		if isArray {
			step, childStart = "[]", child.Index
		}
		if next = advance(next[:0], cursors, step); len(next) > 0 {
			w.visit(part{value: child, start: childStart, holder: v.Raw}, next, depth+1)
		}
	}
}

// advance appends the cursors that survive one step down.
func advance(next, cursors []cursor, step string) []cursor {
	for _, c := range cursors {
		rest := c.rest
		if len(rest) > 0 && rest[0] == "**" {
			next, rest = append(next, c), rest[1:]
		}
		if len(rest) > 0 && (rest[0] == step || rest[0] == "*") {
			next = append(next, cursor{c.rule, rest[1:]})
		}
	}
	return next
}
