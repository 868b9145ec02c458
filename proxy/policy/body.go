package policy

import (
	"errors"
	"regexp"
	"strconv"

	"github.com/go-json-experiment/json"

	"ado-proxy/proxy/catalog"
	"ado-proxy/proxy/decision"
	"ado-proxy/proxy/strictjson"
)

// MaxBodyBytes returns the limit on the request's body, after decompression.
func (c *Claim) MaxBodyBytes() int64 {
	switch c.op.Body {
	case "":
		return 0
	case catalog.UploadPackBody:
		return 4 << 20 // about 80,000 refs
	default:
		return 256 << 10 // the longest WIQL, every character escaped
	}
}

// CheckBody makes those of [Claim.Prove]'s checks on a body that need no lookup.
func (c *Claim) CheckBody(raw []byte) *Refusal {
	_, err := (&proof{Claim: c}).confineBody(raw)
	refusal, _ := errors.AsType[*Refusal](err)
	return refusal
}

// confineBody returns the body to send, made from what was checked.
func (p *proof) confineBody(raw []byte) ([]byte, error) {
	switch p.op.Body {
	case catalog.WIQLBody:
		return recode(p, raw, p.confineWIQL)
	case catalog.WorkItemBatchBody:
		return recode(p, raw, p.confineBatch)
	case catalog.CodeSearchBody, catalog.CommitSearchBody, catalog.WikiSearchBody, catalog.WorkItemSearchBody:
		return recode(p, raw, p.confineSearch)
	case catalog.FileDiffsBody:
		return recode[fileDiffs](p, raw, nil)
	case catalog.PullRequestQueryBody:
		return recode[pullRequestQuery](p, raw, nil)
	case catalog.WikiPagesBody:
		return recode[wikiPages](p, raw, nil)
	case catalog.UploadPackBody:
		return p.recodeUploadPack(raw)
	}
	return nil, p.badBody("the operation takes no body", "")
}

func recode[T any](p *proof, raw []byte, confine func(*T) error) ([]byte, error) {
	var body T
	if err := strictjson.Decode(raw, &body); err != nil {
		return nil, p.badBody("the body is not the JSON that the operation takes", err.Error())
	}
	if confine != nil {
		if err := confine(&body); err != nil {
			return nil, err
		}
	}
	return json.Marshal(body, json.Deterministic(true))
}

func (c *Claim) badBody(detail, hint string) error {
	return c.refuse(decision.BodyNotAllowed, detail, hint)
}

type workItemBatch struct {
	IDs         []uint32 `json:"ids"`
	Fields      []string `json:"fields,omitzero"`
	AsOf        string   `json:"asOf,omitzero"`
	Expand      enum     `json:"$expand,omitzero"`
	ErrorPolicy enum     `json:"errorPolicy,omitzero"`
}

func (p *proof) confineBatch(b *workItemBatch) error {
	if len(b.IDs) == 0 || len(b.IDs) > catalog.MaxBatchIDs {
		return p.badBody("a batch takes from 1 to 200 ids", "")
	}
	ids, numbers := make([]string, len(b.IDs)), make(map[string]uint32, len(b.IDs))
	for i, n := range b.IDs {
		ids[i] = strconv.FormatUint(uint64(n), 10)
		numbers[ids[i]] = n
	}
	ours, err := p.ownWorkItems(ids)
	b.IDs, p.asOfInBody = nil, b.AsOf != ""
	for _, id := range ours {
		b.IDs = append(b.IDs, numbers[id])
	}
	return err
}

type fileDiffs struct {
	Base   string `json:"baseVersionCommit"`
	Target string `json:"targetVersionCommit"`
	Files  []struct {
		Path         string `json:"path,omitzero"`
		OriginalPath string `json:"originalPath,omitzero"`
	} `json:"fileDiffParams"`
}

type pullRequestQuery struct {
	Queries []struct {
		Items   []string `json:"items"`
		Type    enum     `json:"type,omitzero"`
		Include enum     `json:"include,omitzero"`
	} `json:"queries"`
}

type wikiPages struct {
	Top               *int32 `json:"top,omitzero"`
	ContinuationToken string `json:"continuationToken,omitzero"`
	PageViewsForDays  *int32 `json:"pageViewsForDays,omitzero"`
}

// enum is the JSON text of an enumeration's member: az names it, the MCP numbers it.
type enum string

var enumText = regexp.MustCompile(`^("[A-Za-z0-9]{1,40}"|[0-9]{1,9}|null)$`)

func (e *enum) UnmarshalJSON(text []byte) error {
	if !enumText.Match(text) {
		return errors.New("not a name or a number")
	}
	*e = enum(text)
	return nil
}

func (e enum) MarshalJSON() ([]byte, error) { return []byte(e), nil }
