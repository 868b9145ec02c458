package policy

import (
	"bytes"
	"slices"

	"github.com/tidwall/gjson"
)

// edit replaces a span of JSON text. With nothing in its place, it takes out a
// whole member or element. All other bytes reach the client as they came.
type edit struct {
	start, end int
	with       string
}

func replace(v gjson.Result, with string) edit { return edit{v.Index, v.Index + len(v.Raw), with} }

// applyEdits takes edits that do not overlap. It works in place unless one
// makes the text longer.
func applyEdits(text []byte, edits []edit) []byte {
	if len(edits) == 0 {
		return text
	}
	slices.SortFunc(edits, func(a, b edit) int { return a.start - b.start })
	out := text[:0]
	if slices.ContainsFunc(edits, func(e edit) bool { return len(e.with) > e.end-e.start }) {
		out = make([]byte, 0, len(text))
	}
	done := 0
	for _, e := range edits {
		out = append(append(out, text[done:e.start]...), e.with...)
		if done = e.end; e.with != "" {
			continue
		}
		// One comma goes too: the one before or, for a first entry, the one after.
		if before := bytes.TrimRight(out, jsonSpace); before[len(before)-1] == ',' {
			out = before[:len(before)-1]
		} else if after := bytes.TrimLeft(text[done:], jsonSpace); after[0] == ',' {
			done = len(text) - len(after) + 1
		}
	}
	return append(out, text[done:]...)
}
