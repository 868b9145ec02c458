package scope

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"ado-proxy/proxy/policy"
	"ado-proxy/steps/pipeline"
)

const (
	organizationPlaceholder = "${ADO_PROXY_ORGANIZATION}"
	projectPlaceholder      = "${ADO_PROXY_PROJECT}"
	projectIDPlaceholder    = "${ADO_PROXY_PROJECT_ID}"
	repositoryPlaceholder   = "${ADO_PROXY_REPOSITORY}"
	repositoryIDPlaceholder = "${ADO_PROXY_REPOSITORY_ID}"
)

func (r Request) resolveFile() (Resolved, error) {
	if len(r.Capabilities)+len(r.Without)+len(r.Projects)+len(r.Repositories) > 0 {
		return Resolved{}, pipeline.Usagef("--policy is the whole policy, so no capability or --allow flag goes with it\nhint: put them in the file")
	}
	doc, err := policy.ParseDocument(r.File.Data)
	if err != nil {
		return Resolved{}, fmt.Errorf("policy %s: %w", r.File.Path, err)
	}
	note, err := r.fill(&doc)
	if err != nil {
		return Resolved{}, err
	}
	compiled, err := policy.Compile(doc)
	if err != nil {
		return Resolved{}, fmt.Errorf("policy %s: %w", r.File.Path, err)
	}
	if flag := r.differingName(doc); flag != "" {
		return Resolved{}, pipeline.Usagef("%s conflicts with %s\nhint: with --policy the flag only fills a ${ADO_PROXY_...} placeholder", flag, r.File.Path)
	}
	return Resolved{compiled.Document(), note}, nil
}

// fill replaces placeholders in the parsed values, so no name can become JSON.
// A file that has none needs no variable either.
func (r Request) fill(doc *policy.Document) (note string, err error) {
	r.Organization = cmp.Or(r.Organization, literal(doc.Organization, organizationPlaceholder))
	r.Project = cmp.Or(r.Project, literal(doc.Project, projectPlaceholder))
	own := sync.OnceValue(func() (h home) { h, err = r.home(); return h })

	wantsRepository := doc.Repository == repositoryPlaceholder || doc.RepositoryID == repositoryIDPlaceholder
	fill := func(values ...*string) {
		for _, value := range values {
			switch *value {
			case organizationPlaceholder:
				*value = own().organization
			case projectPlaceholder:
				*value = own().project
			case projectIDPlaceholder:
				*value = own().projectID
			case repositoryPlaceholder:
				*value = own().repository
			case repositoryIDPlaceholder:
				*value = own().repositoryID
			}
		}
	}
	fill(&doc.Organization, &doc.Project, &doc.ProjectID, &doc.Repository, &doc.RepositoryID)
	for i := range doc.AdditionalScopes {
		scope := &doc.AdditionalScopes[i]
		fill(&scope.Organization)
		for j := range scope.Projects {
			p := &scope.Projects[j]
			fill(&p.Project, &p.ProjectID)
			// A job with no repository here leaves nothing to list.
			p.Repositories = slices.DeleteFunc(p.Repositories, func(name string) bool {
				given := name
				fill(&name)
				return name == "" && given != ""
			})
			for k := range p.Repositories {
				fill(&p.Repositories[k])
			}
		}
	}
	if wantsRepository {
		doc.AdditionalScopes, note = append(doc.AdditionalScopes, group(own().elsewhere)...), own().note
	}
	return note, err
}

func literal(value, placeholder string) string {
	if value == placeholder {
		return ""
	}
	return value
}
