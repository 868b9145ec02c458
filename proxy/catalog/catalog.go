// Package catalog is the table of reads that the engine will serve. Whatever
// is not a row is refused, and adding a read is adding a row.
//
// The rows are in the rows_*.go files. One reads like this:
//
//	row(V1, "pull-request-get", pull, "includeCommits $top", is(APullRequest), only("workItemRefs[]", AWorkItemRef))
//
// That is: the version that brought it, its name, its route, its parameters,
// and whatever else sets it apart, such as the rules for its response.
//
// In a route, {project}, {workItem} and the other [Kind] names stand for things
// whose owner must be in the policy. {x:int}, {x:guid}, {x:sha}, {x:name} and
// {x:path} stand for things inside one of those. {project?} and {team?} may be
// left out, from [V2] on.
//
// Among the parameters, name! is required, name=a|b takes only those values,
// and name={kind} names a thing whose owner must be in the policy.
package catalog

import "slices"

// Catalog is one version's operations and denied families.
type Catalog struct {
	Version    Version
	Operations []*Operation
	// Families are refused before any route is tried, so that no later row
	// can open one by accident.
	Families []Family
	// familiesFrom holds them by their first segment.
	familiesFrom map[string][]Family
	routes       node
}

// For builds the catalog of a known version.
func For(v Version) *Catalog {
	c := &Catalog{Version: v, Families: families(v), familiesFrom: map[string][]Family{}}
	for _, f := range c.Families {
		c.familiesFrom[f.segments[0].Literal] = append(c.familiesFrom[f.segments[0].Literal], f)
	}
	for _, op := range slices.Concat(
		discoveryRows(), coreRows(), repositoryRows(), pullRequestRows(), branchPolicyRows(), pipelineRows(),
		workItemRows(), planningRows(), queryRows(), logRows(), wikiRows(), searchRows(), identityRows(),
		testRows(), releaseRows(), gitRows(),
	) {
		if v == V1 && op.Since != V1 {
			continue
		}
		// A later row of the same name widens an earlier one.
		if i := c.index(op.ID); i >= 0 {
			c.Operations[i] = op
		} else {
			c.Operations = append(c.Operations, op)
		}
	}
	// Whole routes go in first, so that one is never shadowed by another's short form.
	for _, op := range c.Operations {
		c.routes.add(op, op.Segments)
	}
	if v != V1 {
		for _, op := range c.Operations {
			for _, short := range shortForms(op.Segments) {
				c.routes.add(op, short)
			}
		}
	}
	return c
}

// Operation returns the operation with that id, or nil.
func (c *Catalog) Operation(id string) *Operation {
	if i := c.index(id); i >= 0 {
		return c.Operations[i]
	}
	return nil
}

func (c *Catalog) index(id string) int {
	return slices.IndexFunc(c.Operations, func(op *Operation) bool { return op.ID == id })
}
