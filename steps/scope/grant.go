package scope

import (
	"slices"
	"strings"

	"ado-proxy/proxy/policy"
	"ado-proxy/steps/pipeline"
)

// grant is one further project or, if repository is set, one repository alone.
type grant struct{ organization, project, projectID, repository string }

// grants reads the flags, whose short forms mean the job's own organization
// and project.
func (r Request) grants(organization, project string) ([]grant, error) {
	var grants []grant
	for _, given := range r.Projects {
		name, id, _ := strings.Cut(given, "=")
		parts, ok := complete(name, organization)
		if !ok {
			return nil, pipeline.Usagef("--allow-project: %.200q is not PROJECT or ORG/PROJECT, with an optional =GUID", given)
		}
		grants = append(grants, grant{organization: parts[0], project: parts[1], projectID: id})
	}
	for _, given := range r.Repositories {
		parts, ok := complete(given, organization, project)
		if !ok {
			return nil, pipeline.Usagef("--allow-repository: %.200q is not REPO, PROJECT/REPO or ORG/PROJECT/REPO", given)
		}
		grants = append(grants, grant{organization: parts[0], project: parts[1], repository: parts[2]})
	}
	return grants, nil
}

// complete splits a path and supplies the leading parts that it leaves out.
func complete(path string, defaults ...string) (parts []string, ok bool) {
	parts = strings.Split(path, "/")
	missing := len(defaults) + 1 - len(parts)
	if missing < 0 || slices.Contains(parts, "") {
		return nil, false
	}
	return append(defaults[:missing], parts...), true
}

// group makes one scope of each run of grants in one organization, and one
// entry of each run of repositories in one project. Grants only add up, so
// nothing depends on merging them further.
func group(grants []grant) (scopes []policy.Scope) {
	var last grant
	for _, g := range grants {
		if g.organization != last.organization {
			scopes, last = append(scopes, policy.Scope{Organization: g.organization}), grant{}
		}
		projects := &scopes[len(scopes)-1].Projects
		switch {
		case g.repository == "":
			*projects = append(*projects, policy.ProjectScope{Project: g.project, ProjectID: g.projectID})
		case g.project == last.project:
			entry := &(*projects)[len(*projects)-1]
			entry.Repositories = append(entry.Repositories, g.repository)
		default:
			*projects = append(*projects, policy.ProjectScope{Project: g.project, ProjectScoped: new(false), Repositories: []string{g.repository}})
		}
		last = g
	}
	return scopes
}

// in reports whether the policy makes the grant.
func (g grant) in(doc policy.Document) bool {
	for _, scope := range doc.Scopes() {
		for _, p := range scope.Projects {
			if !policy.SameName(scope.Organization, g.organization) || !policy.SameName(p.Project, g.project) {
				continue
			}
			if g.repository == "" && p.GrantsProject() ||
				slices.ContainsFunc(p.Repositories, func(name string) bool { return policy.SameName(name, g.repository) }) {
				return true
			}
		}
	}
	return false
}
