package policy

import (
	"bytes"
	"strconv"
	"unsafe"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"ado-proxy/proxy/catalog"
	"ado-proxy/proxy/decision"
)

// Screen applies the operation's rules to the whole body of a success, and
// returns what the client may see. It may reuse body's bytes. The error is a
// *[Refusal] or comes from the claim's [Owners].
func (g Grant) Screen(body []byte) ([]byte, error) {
	p := g.proof
	body = bytes.TrimPrefix(body, []byte("\uFEFF"))
	root, ok := parseJSON(body)
	var parts []part
	if ok {
		parts, ok = findParts(root, g.op.Rules)
	}
	if !ok {
		return nil, p.refuse(decision.OutOfScopeResponse, "the response does not have the form that its rules need", "")
	}
	p.learnSubject(root)

	var edits []edit
	err := p.settle(func() *Refusal {
		edits = edits[:0]
		cutUpTo, entries, kept := 0, 0, 0
		for _, part := range parts {
			if part.start < cutUpTo {
				continue // inside something already cut
			}
			change, keep := p.judge(part)
			switch {
			case !keep && part.rule.At == "":
				return p.notOurs()
			case !keep:
				edits, cutUpTo = append(edits, edit{start: part.start, end: part.end()}), part.end()
			case change.with != "":
				edits = append(edits, change)
			}
			if isEntry(part.rule) {
				entries++
				if keep {
					kept++
				}
			}
		}
		// A search's count is of all matches, seen or not, so it is always replaced.
		if kept < entries || g.op.Capability == catalog.Search {
			if count := root.Get("count"); count.Exists() {
				edits = append(edits, replace(count, strconv.Itoa(kept)))
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return applyEdits(body, edits), nil
}

// judge decides on one part, and may return a change to make within it.
func (p *proof) judge(part part) (change edit, keep bool) {
	switch shape := part.rule.Shape; shape {
	case catalog.ALocation:
		if location := part.value.Get("locationUrl"); location.Type == gjson.String {
			quoted, _ := jsontext.AppendQuote(nil, p.relocate(location.Str))
			change = replace(location, string(quoted))
		}
		return change, true
	case catalog.FromSource:
		return edit{}, part.value.Raw == "{}" || p.keeps(shape, gjson.Parse(part.holder))
	default:
		return edit{}, p.keeps(shape, part.value)
	}
}

// isEntry reports whether the rule is for the entries that "count" counts.
func isEntry(rule *catalog.Rule) bool { return rule.At == "value[]" || rule.At == "results[]" }

// learnSubject saves a later read of the subject's children its lookup.
func (p *proof) learnSubject(root gjson.Result) {
	if p.subject.Kind == "" || p.historical() {
		return
	}
	if o := readOwner(p.subject.Kind, root); o.namesProject() {
		p.owners.Learn(p.subject, o.detached())
	}
}

// parseJSON returns a view of body if that is one valid JSON object. The view
// shares body's bytes, since a copy would double the memory of every screened
// response; whatever outlives the call to Screen or Read is cloned.
func parseJSON(body []byte) (gjson.Result, bool) {
	if !jsontext.Value(body).IsValid(jsontext.AllowInvalidUTF8(true)) {
		return gjson.Result{}, false
	}
	root := gjson.Parse(unsafe.String(unsafe.SliceData(body), len(body)))
	return root, root.IsObject()
}
