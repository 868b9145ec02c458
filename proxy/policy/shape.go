package policy

import (
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"ado-proxy/proxy/catalog"
)

// keeps reports whether a value of the given shape is ours.
func (p *proof) keeps(shape catalog.Shape, v gjson.Result) bool {
	is := func(kind catalog.Kind) bool { return p.owns(kind, readOwner(kind, v)) }
	switch shape {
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
		source, target := v.Get("source"), p.keeps(catalog.AWorkItemRef, v.Get("target"))
		return (source.Type == gjson.Null || p.keeps(catalog.AWorkItemRef, source)) && target
	case catalog.ARelation:
		return p.keepsRelation(v.Get("rel").Str, v.Get("url").Str)
	case catalog.OfProject:
		return p.grantsProject(readReferences(v))
	case catalog.OfRepository:
		return p.grantsRepository(readReferences(v))
	case catalog.AWikiHit:
		return p.grantsProject(readReferences(v)) && p.ownsWiki(v.Get("wiki.id").Str)
	case catalog.AnEvaluation:
		id := catalog.ReviewID(v.Get("artifactId").Str)
		return id != "" && p.owns(catalog.PullRequest, p.owner(p.ref(catalog.PullRequest, id)))
	case catalog.FromSource:
		return p.grantsSource(readReferences(v))
	case catalog.InPath:
		o := readReferences(v)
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
	return p.keeps(catalog.AWorkItemRef, v)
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
