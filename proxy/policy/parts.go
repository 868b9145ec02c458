package policy

import (
	"bytes"
	"errors"
	"strings"
	"unsafe"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"ado-proxy/proxy/catalog"
)

// maxDepth bounds a screened response's nesting. The service's deepest are under 20.
const maxDepth = 64

const jsonSpace = " \t\r\n"

var errMisshapen = errors.New("the response does not have the form that its rules need")

// part is a value that a rule speaks of.
type part struct {
	rule *catalog.Rule
	// text is the value, which ends at end. A cut begins at start: at the key,
	// for an object's member.
	text       string
	start, end int
	// refs are the value's own or, for [catalog.FromSource], its holder's.
	refs *references
}

func (p *part) value() gjson.Result { return parseAt(p.text, p.end-len(p.text)) }

// parseAt parses a value that stands at start in the response.
func parseAt(text string, start int) gjson.Result {
	v := gjson.Parse(text)
	v.Index = start
	return v
}

// cursor is a rule and what is left of its path.
type cursor struct {
	rule     *catalog.Rule
	rest     []string
	anyDepth bool
}

// walk reads a response once, to validate it and to find every rule's parts.
type walk struct {
	decoder *jsontext.Decoder
	text    string
	parts   []part
	// count is the response's own "count"; listed is set if it has a "value".
	count  gjson.Result
	listed bool
	// cursors holds those of every level down to the present one.
	cursors []cursor
}

// view returns body as a string without copying it, since a copy would double
// the memory of every screened response. What outlives the body must be cloned.
func view(body []byte) string { return unsafe.String(unsafe.SliceData(body), len(body)) }

// findParts takes one JSON object. Its parts are in the order of the text, an
// outer one first.
func findParts(body []byte, rules []catalog.Rule) (*walk, error) {
	w := &walk{decoder: jsontext.NewDecoder(bytes.NewBuffer(body), jsontext.AllowInvalidUTF8(true)), text: view(body)}
	needsList := false
	for i := range rules {
		w.cursors = append(w.cursors, cursor{&rules[i], rules[i].Steps, strings.Contains(rules[i].At, "**")})
		needsList = needsList || rules[i].At == "value[]" && rules[i].Shape != catalog.InPath
	}
	if w.decoder.PeekKind() != '{' {
		return nil, errMisshapen
	}
	if _, err := w.visit(w.cursors, -1, 0); err != nil || needsList && !w.listed || strings.TrimLeft(w.text[w.offset():], jsonSpace) != "" {
		return nil, errMisshapen
	}
	return w, nil
}

func (w *walk) offset() int { return int(w.decoder.InputOffset()) }

// skip reads the next name or value whole, and returns where it starts.
func (w *walk) skip() (int, error) {
	raw, err := w.decoder.ReadValue()
	return w.offset() - len(raw), err
}

// visit reads the next value and returns where it starts. keyAt is where its
// key does, or -1.
func (w *walk) visit(cursors []cursor, keyAt, depth int) (start int, err error) {
	kind, first := w.decoder.PeekKind(), len(w.parts)
	for _, c := range cursors {
		switch {
		case len(c.rest) == 0:
			// A null member says nothing, but a null in a list would still be counted.
			if kind != 'n' || keyAt < 0 {
				w.parts = append(w.parts, part{rule: c.rule})
			}
		case c.anyDepth: // it also meets keys that users chose, which may hold anything
		case c.rest[0] == "[]" && kind != '[' && kind != 'n', c.rest[0] != "[]" && c.rest[0] != "*" && kind == '[':
			return 0, errMisshapen
		}
	}
	own := len(w.parts)

	var refs references
	if len(cursors) > 0 && (kind == '{' || kind == '[') {
		start, err = w.enter(cursors, &refs, depth)
	} else {
		start, err = w.skip()
	}
	if err != nil {
		return 0, err
	}
	for i := first; i < own; i++ {
		p := &w.parts[i]
		p.text, p.start, p.end, p.refs = w.text[start:w.offset()], start, w.offset(), new(refs)
		if keyAt >= 0 {
			p.start = keyAt
		}
	}
	return start, nil
}

// valueAt returns the value that has just been read.
func (w *walk) valueAt(start int) gjson.Result { return parseAt(w.text[start:w.offset()], start) }

// enter reads an object or a list member by member.
func (w *walk) enter(cursors []cursor, refs *references, depth int) (int, error) {
	open, err := w.decoder.ReadToken()
	if err != nil || depth == maxDepth {
		return 0, errMisshapen
	}
	start, isObject, level := w.offset()-1, open.Kind() == '{', len(w.cursors)
	var held []int // the parts that are judged by this object's references
	for kind := w.decoder.PeekKind(); kind != '}' && kind != ']'; kind = w.decoder.PeekKind() {
		key, keyAt := "[]", -1
		if isObject {
			if keyAt, err = w.skip(); err != nil {
				return 0, err
			}
			if key = w.text[keyAt+1 : w.offset()-1]; strings.Contains(key, `\`) {
				key = w.valueAt(keyAt).Str
			}
		}
		w.cursors = advance(w.cursors[:level], cursors, key)
		first := len(w.parts)
		valueAt, err := w.visit(w.cursors[level:], keyAt, depth+1)
		if err != nil {
			return 0, err
		}
		if first < len(w.parts) && w.parts[first].start == keyAt && w.parts[first].rule.Shape == catalog.FromSource {
			held = append(held, first)
		}
		refs.note(key, w.text[valueAt:w.offset()])
		if depth == 0 && key == "count" {
			w.count = w.valueAt(valueAt)
		}
		w.listed = w.listed || depth == 0 && key == "value"
	}
	for _, i := range held {
		*w.parts[i].refs = *refs
	}
	w.cursors = w.cursors[:level]
	_, err = w.decoder.ReadToken()
	return start, err
}

// advance appends the cursors that survive one step down.
func advance(next, cursors []cursor, step string) []cursor {
	for _, c := range cursors {
		rest := c.rest
		if len(rest) > 0 && rest[0] == "**" {
			next, rest = append(next, c), rest[1:]
		}
		if len(rest) > 0 && (rest[0] == step || rest[0] == "*") {
			next = append(next, cursor{c.rule, rest[1:], c.anyDepth})
		}
	}
	return next
}
