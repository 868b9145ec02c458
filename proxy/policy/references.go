package policy

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/tidwall/gjson"

	"ado-proxy/proxy/catalog"
)

// references are the members by which an object names its project and its
// repository, under any of the keys that the service's areas use. Each is JSON.
type references struct {
	project, projectName, projectID          string
	repository, repositoryName, repositoryID string
	url                                      string
}

func referencesOf(object gjson.Result) *references {
	var r references
	for key, value := range object.ForEach {
		r.note(key.Str, value.Raw)
	}
	return &r
}

func (r *references) note(key, value string) {
	switch key {
	case "project", "projectReference":
		r.project = value
	case "projectName":
		r.projectName = value
	case "projectId":
		r.projectID = value
	case "repository":
		r.repository = value
	case "repositoryName":
		r.repositoryName = value
	case "repositoryId":
		r.repositoryID = value
	case "url":
		r.url = value
	}
}

func (r *references) owner() Owner {
	var home Owner
	// A build may be of code on GitHub, which no grant covers or needs to.
	if t := catalog.Lower(gjson.Get(r.repository, "type").Str); t == "" || t == "git" || strings.HasPrefix(t, "tfs") {
		home = readOwner(catalog.Repository, gjson.Parse(r.repository))
	}
	project := readOwner(catalog.Project, gjson.Parse(r.project))
	o := Owner{
		exists:       true,
		project:      cmp.Or(project.project, nameOf(gjson.Parse(r.projectName))),
		projectID:    cmp.Or(project.projectID, gjson.Parse(r.projectID).Str),
		repository:   cmp.Or(home.repository, nameOf(gjson.Parse(r.repositoryName))),
		repositoryID: cmp.Or(home.repositoryID, gjson.Parse(r.repositoryID).Str),
	}
	switch {
	case o.namesProject():
	case home.namesProject():
		o.project, o.projectID = home.project, home.projectID
	default:
		o = o.inProject(projectInURL(gjson.Parse(r.url).Str))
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
	case !strings.HasSuffix(host, catalog.LegacySuffix):
		return ""
	}
	segment, _, _ := strings.Cut(path, "/")
	decoded, _ := url.PathUnescape(segment)
	return cmp.Or(decoded, segment)
}
