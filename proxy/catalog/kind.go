package catalog

import (
	"slices"
	"strings"
)

// Kind is what a placeholder in a route or a parameter stands for.
type Kind string

// Things that have an owner, which must be in the policy.
const (
	Organization Kind = "org"
	ResourceArea Kind = "resourceArea"
	Project      Kind = "project"
	Repository   Kind = "repository"
	Team         Kind = "team"
	WorkItem     Kind = "workItem"
	// WorkItems is a list of ids, separated by commas.
	WorkItems   Kind = "workItems"
	PullRequest Kind = "pullRequest"
	// Review is a pull request named by its artifact id.
	Review Kind = "review"
	Build  Kind = "build"
	// BuildSource is a build whose repository must be granted as well.
	BuildSource       Kind = "buildSource"
	Definition        Kind = "definition"
	Query             Kind = "query"
	WikiName          Kind = "wiki"
	BranchPolicy      Kind = "branchPolicy"
	TestPlan          Kind = "testPlan"
	TestRun           Kind = "testRun"
	Release           Kind = "release"
	ReleaseDefinition Kind = "releaseDefinition"
)

// Things inside one of the above, of which only the form is checked.
const (
	Number Kind = "int"
	GUID   Kind = "guid"
	SHA    Kind = "sha"
	Name   Kind = "name"
	// PersonName has no wildcard, which would turn a lookup into a listing.
	PersonName Kind = "personName"
	// Path is all the remaining segments.
	Path Kind = "path"
)

// MaxBatchIDs is the service's own limit on a batch of work items.
const MaxBatchIDs = 200

// maxNameBytes bounds the names that may be looked up, and so remembered. It
// holds the longest that a policy may grant, in any script.
const maxNameBytes = 1024

// Accepts reports whether a decoded value has the kind's form.
func (k Kind) Accepts(value string) bool {
	switch k {
	case Number, WorkItem, PullRequest, Build, BuildSource, Definition, BranchPolicy, TestPlan, TestRun, Release, ReleaseDefinition:
		return IsNumber(value)
	case GUID, ResourceArea, Query:
		return IsGUID(value)
	case SHA:
		return IsCommit(value)
	case WorkItems:
		ids := strings.Split(value, ",")
		return len(ids) <= MaxBatchIDs && !slices.ContainsFunc(ids, func(id string) bool { return !IsNumber(id) })
	case Review:
		return ReviewID(value) != ""
	case WikiName:
		return value != "" && len(value) <= maxNameBytes
	case Organization, Project, Repository, Team:
		// The service keeps a leading underscore for its own segments, such as _apis.
		return value != "" && len(value) <= maxNameBytes && value[0] != '_'
	case PersonName:
		return strings.TrimSpace(value) != "" && !strings.ContainsAny(value, "*%?")
	case Name, Path:
		return value != ""
	}
	return false
}

// ReviewID returns the pull request id in an artifact id of the form
// vstfs:///CodeReview/CodeReviewId/PROJECT/ID, or "" if it has another form.
func ReviewID(artifact string) string {
	rest, isReview := strings.CutPrefix(Lower(artifact), "vstfs:///codereview/codereviewid/")
	project, id, _ := strings.Cut(strings.Replace(rest, "%2f", "/", 1), "/")
	if !isReview || !IsGUID(project) || !IsNumber(id) {
		return ""
	}
	return id
}
