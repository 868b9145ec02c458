package scope

import (
	"cmp"
	"fmt"

	"ado-proxy/proxy/policy"
	"ado-proxy/steps/pipeline"
)

// home is the job's own organization, project and repository.
type home struct {
	organization             string
	project, projectID       string
	repository, repositoryID string
	// elsewhere grants the job's repository if another project holds it.
	elsewhere []grant
	note      string
}

// home never pairs a flag's name with a variable's id: that id would grant the
// very project or repository that the flag replaced.
func (r Request) home() (home, error) {
	h := home{organization: r.Organization, project: r.Project, projectID: r.ProjectID, repository: r.Repository, repositoryID: r.RepositoryID}
	b := r.Build
	buildOrganization, err := b.Organization()
	if h.organization == "" && err != nil {
		return home{}, err
	}
	h.organization, h.project = cmp.Or(h.organization, buildOrganization), cmp.Or(h.project, b.Project)
	if h.organization == "" || h.project == "" {
		return home{}, pipeline.Usagef("no organization or project: SYSTEM_COLLECTIONURI and SYSTEM_TEAMPROJECT are not both set\n" +
			"hint: outside a pipeline pass --organization and --project, or --policy")
	}
	if sameOrUnknown(buildOrganization, h.organization) && sameOrUnknown(b.Project, h.project) {
		h.projectID = cmp.Or(h.projectID, b.ProjectID)
	}
	err = cmp.Or(pipeline.CheckExpanded("SYSTEM_TEAMPROJECT", h.project), pipeline.CheckExpanded("SYSTEM_TEAMPROJECTID", h.projectID))
	if err == nil && h.repository == "" && h.repositoryID == "" && cmp.Or(b.Repository, b.RepositoryID) != "" {
		err = h.addRepositoryOf(b)
	}
	return h, err
}

func (h *home) addRepositoryOf(b pipeline.Build) error {
	err := cmp.Or(
		pipeline.CheckExpanded("BUILD_REPOSITORY_PROVIDER", b.RepositoryProvider),
		pipeline.CheckExpanded("BUILD_REPOSITORY_NAME", b.Repository),
		pipeline.CheckExpanded("BUILD_REPOSITORY_ID", b.RepositoryID),
	)
	if err != nil {
		return err
	}
	if !b.InAzureRepos() {
		h.note = fmt.Sprintf("no repository grant for %q, which is not in Azure Repos; --allow-repository grants one that is", b.Repository)
		return nil
	}
	organization, project, err := b.RepositoryHome()
	if err != nil {
		return err
	}
	if sameOrUnknown(organization, h.organization) && (sameOrUnknown(project, h.project) || policy.SameName(project, h.projectID)) {
		h.repository, h.repositoryID = b.Repository, b.RepositoryID
		return nil
	}
	organization, project = cmp.Or(organization, h.organization), cmp.Or(project, h.project)
	for _, repository := range []string{b.Repository, b.RepositoryID} {
		if repository != "" {
			h.elsewhere = append(h.elsewhere, grant{organization: organization, project: project, repository: repository})
		}
	}
	h.note = fmt.Sprintf("the job's repository %q is in %s/%s, so it is granted there and not in %s", b.Repository, organization, project, h.project)
	return nil
}

func sameOrUnknown(variable, name string) bool {
	return variable == "" || policy.SameName(variable, name)
}
