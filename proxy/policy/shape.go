package policy

import (
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"ado-proxy/proxy/catalog"
)

// keeps reports whether a part of a response is ours.
func (p *proof) keeps(part *part) bool {
	v := part.value()
	is := func(kind catalog.Kind) bool { return p.owns(kind, readOwner(kind, v)) }
	switch part.rule.Shape {
	case catalog.AProject:
		return is(catalog.Project)
	case catalog.ARepository:
		return is(catalog.Repository)
	case catalog.APullRequest:
		return is(catalog.PullRequest)
	case catalog.AWiki:
		return is(catalog.WikiName)
	case catalog.ABranchPolicy:
		return is(catalog.BranchPolicy)
	case catalog.AWorkItem:
		return p.keepsWorkItem(v)
	case catalog.AWorkItemRef:
		return p.ownsWorkItem(v.Get("id").String())
	case catalog.AWorkItemLink:
		source, target := v.Get("source"), p.ownsWorkItem(v.Get("target.id").String())
		return (source.Type == gjson.Null || p.ownsWorkItem(source.Get("id").String())) && target
	case catalog.ARelation:
		return p.keepsRelation(v.Get("rel").Str, v.Get("url").Str)
	case catalog.OfProject:
		return p.grantsProject(part.refs.owner())
	case catalog.OfRepository:
		return p.grantsRepository(part.refs.owner())
	case catalog.AWikiHit:
		return p.grantsProject(part.refs.owner()) && p.ownsWiki(v.Get("wiki.id").Str)
	case catalog.AnEvaluation:
		id := catalog.ReviewID(v.Get("artifactId").Str)
		return id != "" && p.owns(catalog.PullRequest, p.owner(p.ref(catalog.PullRequest, id)))
	case catalog.FromSource:
		return v.Raw == "{}" || p.grantsSource(part.refs.owner())
	case catalog.InPath:
		o := part.refs.owner()
		if p.repository != "" {
			return !o.namesRepository() || p.grantsRepository(o)
		}
		return !o.namesProject() || p.grantsProject(o)
	case catalog.Withheld, catalog.ALocation:
	}
	return false
}

// keepsWorkItem trusts the item's own word only if that is of the present:
// fields= may have dropped it, and asOf shows where the item once was.
func (p *proof) keepsWorkItem(v gjson.Result) bool {
	if o := readOwner(catalog.WorkItem, v); o.namesProject() && !p.historical() {
		return p.owns(catalog.WorkItem, o)
	}
	if p.subject.Kind == catalog.WorkItem {
		return p.ownsWorkItem(p.subject.ID)
	}
	return p.ownsWorkItem(v.Get("id").String())
}

func (p *proof) historical() bool {
	return p.asOfInBody || slices.Contains(p.target.names, "asof")
}

func (p *proof) ownsWiki(id string) bool {
	return catalog.IsGUID(id) && p.owns(catalog.WikiName, p.owner(p.ref(catalog.WikiName, id)))
}

// keepsRelation judges a work item's link by what it points at.
func (p *proof) keepsRelation(rel, link string) bool {
	link = catalog.Lower(link)
	if _, id, isWorkItem := strings.Cut(link, "/_apis/wit/workitems/"); isWorkItem && rel != "Hyperlink" {
		// A remote link's id is another organization's.
		return !strings.Contains(rel, ".Remote.") && p.ownsWorkItem(id)
	}
	artifact, isArtifact := strings.CutPrefix(link, "vstfs:///")
	if !isArtifact {
		return true // a hyperlink or an attachment, which is the item's own content
	}
	artifact, err := url.PathUnescape(artifact)
	// tool/type/id, where most ids begin project/container.
	parts := append(strings.FieldsFunc(artifact, func(r rune) bool { return r == '/' || r == ':' }), "", "", "", "")
	switch tool, o := parts[0], (Owner{projectID: parts[2]}); {
	case err != nil || tool == "versioncontrol":
		return false
	case tool == "git":
		return p.grantsRepository(o.inRepository(parts[3]))
	case tool == "wiki":
		return p.grantsProject(o) && p.ownsWiki(parts[3])
	default:
		return tool == "github" || !catalog.IsGUID(o.projectID) || p.grantsProject(o)
	}
}
