package catalog

import "strings"

// Rule says what must be true of one part of a JSON response.
type Rule struct {
	// At is a path of keys. "[]" is each element of a list, "*" each member of
	// an object, "**" any depth, and "" the whole response.
	At string
	// Steps is At, split.
	Steps []string
	// Shape says how to tell who owns the value. A value that is not ours is
	// cut out; if it is the whole response, the response is refused.
	Shape Shape
}

// Shape is a kind of JSON value that names its owner.
type Shape string

// The shapes. A value that names no owner is not ours, except where noted.
const (
	// Withheld is never ours.
	Withheld Shape = "withheld"
	// ALocation is a resource area, kept but pointed at a protected host.
	ALocation     Shape = "location"
	AProject      Shape = "project"
	ARepository   Shape = "repository"
	APullRequest  Shape = "pull-request"
	AWorkItem     Shape = "work-item"
	AWorkItemRef  Shape = "work-item-ref"
	AWorkItemLink Shape = "work-item-link"
	// ARelation is ours unless it points into a project or repository that is not.
	ARelation Shape = "relation"
	AWiki     Shape = "wiki"
	// ABranchPolicy is ours if it is for the whole project or only for granted repositories.
	ABranchPolicy Shape = "branch-policy"
	// OfRepository names its project and its repository.
	OfRepository Shape = "of-repository"
	// OfProject names its project.
	OfProject Shape = "of-project"
	AWikiHit  Shape = "wiki-hit"
	// AnEvaluation is of a branch policy, for the pull request that it names.
	AnEvaluation Shape = "evaluation"
	// FromSource is ours if the build that holds it is of a granted repository.
	FromSource Shape = "from-source"
	// InPath is something that the service itself keeps to the project or
	// repository in the path. It is ours unless it names another owner.
	InPath Shape = "in-path"
)

// is requires the whole response to be ours.
func is(shape Shape) trait { return only("", shape) }

// each keeps those entries of a list response that are ours.
func each(shape Shape) trait { return only("value[]", shape) }

// only keeps the values at a path if they are ours.
func only(at string, shape Shape) trait {
	steps := strings.FieldsFunc(strings.ReplaceAll(at, "[]", ".[]"), func(r rune) bool { return r == '.' })
	return func(op *Operation) { op.Rules = append(op.Rules, Rule{at, steps, shape}) }
}

// without removes the values at each of the paths.
func without(paths ...string) trait {
	return func(op *Operation) {
		for _, at := range paths {
			only(at, Withheld)(op)
		}
	}
}

// String says the rule in words.
func (r Rule) String() string {
	switch {
	case r.At == "":
		return "must be ours: " + string(r.Shape)
	case r.Shape == Withheld:
		return "removes " + r.At
	case r.Shape == ALocation:
		return "points " + r.At + " at a protected host"
	}
	return "keeps " + r.At + " if ours: " + string(r.Shape)
}
