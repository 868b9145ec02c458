package policy

import (
	"cmp"
	"net/url"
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
		o := readReferences(v)
		if t := v.Get("type").String(); t == "projectWiki" || t == "0" {
			o.repository, o.repositoryID = "", "" // its hidden repository holds only the wiki
		}
		return o
	case catalog.BranchPolicy:
		o := readReferences(v)
		for _, id := range v.Get("settings.scope.#.repositoryId").Array() {
			if id.Type != gjson.Null {
				o.scopes = append(o.scopes, strings.Clone(id.String()))
			}
		}
		return o
	default:
		return readReferences(v)
	}
}

// readReferences finds the project and repository that an object refers to,
// under any of the names that the service's areas give them.
func readReferences(v gjson.Result) Owner {
	o, home, link := Owner{exists: true}, Owner{}, ""
	for key, value := range v.ForEach {
		switch key.Str {
		case "project", "projectReference":
			o.project, o.projectID = nameOf(value.Get("name")), value.Get("id").Str
		case "projectName":
			o.project = nameOf(value)
		case "projectId":
			o.projectID = value.Str
		case "repository":
			// A build may be of code on GitHub, which no grant covers or needs to.
			if t := catalog.Lower(value.Get("type").Str); t == "" || t == "git" || t == "tfsgit" {
				home = readOwner(catalog.Repository, value)
				o.repository, o.repositoryID = home.repository, home.repositoryID
			}
		case "repositoryName":
			o.repository = nameOf(value)
		case "repositoryId":
			o.repositoryID = value.Str
		case "url":
			link = value.Str
		}
	}
	switch {
	case o.namesProject():
	case home.namesProject():
		o.project, o.projectID = home.project, home.projectID
	default:
		o = o.inProject(projectInURL(link))
	}
	return o
}

// projectInURL returns the project segment of a REST URL, if it has one.
func projectInURL(link string) string {
	before, _, isREST := strings.Cut(strings.TrimPrefix(link, "https://"), "/_apis/")
	host, path, _ := strings.Cut(before, "/")
	switch {
	case !isREST:
		return ""
	case strings.HasSuffix(host, catalog.HostMain) || strings.HasPrefix(path+"/", "DefaultCollection/"):
		_, path, _ = strings.Cut(path, "/")
	case !strings.HasSuffix(host, ".visualstudio.com"):
		return ""
	}
	segment, _, _ := strings.Cut(path, "/")
	decoded, _ := url.PathUnescape(segment)
	return cmp.Or(decoded, segment)
}
