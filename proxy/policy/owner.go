package policy

import (
	"strings"

	"github.com/tidwall/gjson"

	"ado-proxy/proxy/catalog"
)

// Owner is where the service says a thing belongs. The zero value is a thing
// that does not exist.
type Owner struct {
	exists bool
	// Any of these may be empty. A name is never a GUID, so that a thing cannot
	// borrow a grant by being named after another's id.
	project, projectID       string
	repository, repositoryID string
	// scopes holds the ids of the repositories that a branch policy is for.
	scopes []string
}

func (o Owner) namesProject() bool    { return o.project != "" || o.projectID != "" }
func (o Owner) namesRepository() bool { return o.repository != "" || o.repositoryID != "" }

func (o Owner) inProject(nameOrID string) Owner {
	o.project, o.projectID = splitName(nameOrID)
	return o
}

func (o Owner) inRepository(nameOrID string) Owner {
	o.repository, o.repositoryID = splitName(nameOrID)
	return o
}

func splitName(nameOrID string) (name, id string) {
	if catalog.IsGUID(nameOrID) {
		return "", nameOrID
	}
	return nameOrID, ""
}

func nameOf(v gjson.Result) string {
	name, _ := splitName(v.Str)
	return name
}

// detached returns a copy that shares no bytes with the response it came from.
func (o Owner) detached() Owner {
	for _, s := range []*string{&o.project, &o.projectID, &o.repository, &o.repositoryID} {
		*s = strings.Clone(*s)
	}
	return o
}

// readOwner reads the owner of a thing of the given kind from its JSON.
func readOwner(kind catalog.Kind, v gjson.Result) Owner {
	if !v.IsObject() {
		return Owner{}
	}
	switch kind {
	case catalog.Project:
		return Owner{exists: true, project: nameOf(v.Get("name")), projectID: v.Get("id").Str}
	case catalog.WorkItem:
		return Owner{exists: true, project: nameOf(v.Get(`fields.System\.TeamProject`))}
	case catalog.PullRequest:
		return readOwner(catalog.Repository, v.Get("repository"))
	case catalog.Repository:
		o := readOwner(catalog.Project, v.Get("project"))
		o.exists, o.repository, o.repositoryID = true, nameOf(v.Get("name")), v.Get("id").Str
		return o
	case catalog.WikiName:
		o := referencesOf(v).owner()
		if t := v.Get("type").String(); t == "projectWiki" || t == "0" {
			o.repository, o.repositoryID = "", "" // its hidden repository holds only the wiki
		}
		return o
	case catalog.BranchPolicy:
		o := referencesOf(v).owner()
		for _, id := range v.Get("settings.scope.#.repositoryId").Array() {
			if id.Type != gjson.Null {
				o.scopes = append(o.scopes, strings.Clone(id.String()))
			}
		}
		return o
	default:
		return referencesOf(v).owner()
	}
}
