package pipeline

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"ado-proxy/proxy/catalog"
)

var unexpandedMacro = regexp.MustCompile(`^\$\([A-Za-z0-9_.-]{1,128}\)$`)

// CheckExpanded refuses the text "$(Name)", which is what the agent passes for
// a variable that is not defined. The setting's name goes in the error.
func CheckExpanded(setting, value string) error {
	if value = strings.TrimSpace(value); !unexpandedMacro.MatchString(value) {
		return nil
	}
	return fmt.Errorf("%s is the text %s, so the pipeline variable %s is not defined\n"+
		"hint: check its spelling, and that an earlier step of this job sets it", setting, value, value[2:len(value)-1])
}

// Build holds the predefined variables that say where a job runs.
type Build struct {
	CollectionURI                     string
	Project, ProjectID                string
	Repository, RepositoryID          string
	RepositoryProvider, RepositoryURI string
}

// ReadBuild reads the variables through getenv.
func ReadBuild(getenv func(string) string) Build {
	return Build{
		CollectionURI:      getenv("SYSTEM_COLLECTIONURI"),
		Project:            getenv("SYSTEM_TEAMPROJECT"),
		ProjectID:          getenv("SYSTEM_TEAMPROJECTID"),
		Repository:         getenv("BUILD_REPOSITORY_NAME"),
		RepositoryID:       getenv("BUILD_REPOSITORY_ID"),
		RepositoryProvider: getenv("BUILD_REPOSITORY_PROVIDER"),
		RepositoryURI:      getenv("BUILD_REPOSITORY_URI"),
	}
}

// Organization returns the organization's name, which is empty outside a job.
func (b Build) Organization() (string, error) {
	if b.CollectionURI == "" {
		return "", nil
	}
	organization, rest := splitServiceURL(b.CollectionURI)
	if organization == "" || len(rest) > 0 {
		return "", cmp.Or(CheckExpanded("SYSTEM_COLLECTIONURI", b.CollectionURI), fmt.Errorf(
			"SYSTEM_COLLECTIONURI is not https://dev.azure.com/ORG/ or https://ORG.visualstudio.com/\n"+
				"hint: only Azure DevOps Services is supported; pass --organization to name the organization"))
	}
	return organization, nil
}

// InAzureRepos reports whether the job's repository is an Azure Repos Git one.
// Other providers name theirs "owner/repository".
func (b Build) InAzureRepos() bool {
	if b.RepositoryProvider == "" {
		return !strings.Contains(b.Repository, "/")
	}
	return strings.EqualFold(b.RepositoryProvider, "TfsGit")
}

// RepositoryHome returns the organization and project that hold the job's
// repository. A trigger in another project makes them differ from the job's.
func (b Build) RepositoryHome() (organization, project string, err error) {
	if b.RepositoryURI == "" {
		organization, _ = splitServiceURL(b.CollectionURI)
		return organization, b.Project, nil
	}
	organization, rest := splitServiceURL(b.RepositoryURI)
	switch {
	case len(rest) == 3 && rest[1] == "_git":
		return organization, rest[0], nil
	case len(rest) == 2 && rest[0] == "_git": // the project has the repository's name
		return organization, rest[1], nil
	}
	return "", "", cmp.Or(CheckExpanded("BUILD_REPOSITORY_URI", b.RepositoryURI), fmt.Errorf(
		"BUILD_REPOSITORY_URI is not an Azure Repos URL, so the project of the repository %q is not known\n"+
			"hint: pass --repository to name one in this project", b.Repository))
}

// splitServiceURL returns the organization of an Azure DevOps URL and the path
// segments after it, or nothing for any other URL.
func splitServiceURL(text string) (organization string, rest []string) {
	u, err := url.Parse(strings.TrimSpace(text))
	if err != nil || u.Scheme != "https" {
		return "", nil
	}
	segments := strings.FieldsFunc(u.Path, func(r rune) bool { return r == '/' })
	host := strings.ToLower(u.Hostname())
	if host == catalog.HostMain && len(segments) > 0 {
		return segments[0], segments[1:]
	}
	organization, legacy := strings.CutSuffix(host, catalog.LegacySuffix)
	if !legacy {
		return "", nil
	}
	if len(segments) > 0 && strings.EqualFold(segments[0], "DefaultCollection") {
		segments = segments[1:]
	}
	return organization, segments
}
