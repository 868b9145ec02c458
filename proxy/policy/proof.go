package policy

import (
	"cmp"
	"errors"
	"slices"

	"ado-proxy/proxy/catalog"
)

var errOffline = errors.New("the decision needs a lookup")

// proof judges owners against the grants, for one request.
//
// A judgement never waits for I/O. Where it needs an owner that is not known,
// it notes the ref as wanted and goes on as if the thing did not exist. settle
// then fetches all that are wanted at once, and judges again.
type proof struct {
	*Claim
	owners Owners
	known  map[Ref]Owner
	wanted []Ref
	// asOfInBody is set when a POST asks for a past state.
	asOfInBody bool
}

// settle returns judge's verdict from a run that wanted nothing. It ends
// because every run makes all that it wanted known.
func (p *proof) settle(judge func() *Refusal) error {
	for {
		p.wanted = nil
		refusal := judge()
		if len(p.wanted) == 0 {
			if refusal != nil {
				return refusal
			}
			return nil
		}
		if p.owners == nil {
			return errOffline
		}
		found, err := p.owners.Resolve(p.wanted)
		if err != nil {
			return err
		}
		for _, ref := range p.wanted {
			p.known[ref] = found[ref]
		}
	}
}

func (p *proof) owner(ref Ref) Owner {
	owner, asked := p.known[ref]
	if !asked {
		if p.known == nil {
			p.known = map[Ref]Owner{}
		}
		p.known[ref] = Owner{}
		p.wanted = append(p.wanted, ref)
	}
	return owner
}

// findProject returns the policy's entry for the owner's project, or nil.
func (p *proof) findProject(o Owner) *project {
	if found := p.org.project(o.project, o.projectID); found != nil {
		return found
	}
	if o.project == "" && p.org.projectLacksID && catalog.IsGUID(o.projectID) {
		return p.org.project(p.owner(p.ref(catalog.Project, o.projectID)).project, "")
	}
	for _, nameless := range p.org.nameless {
		if o.project != "" && SameName(p.projectName(nameless), o.project) {
			return nameless
		}
	}
	return nil
}

// projectName looks up the name of a project that the policy gives as a GUID.
func (p *proof) projectName(of *project) string {
	if !catalog.IsGUID(of.name) {
		return of.name
	}
	return cmp.Or(p.owner(p.ref(catalog.Project, of.name)).project, of.name)
}

// projectNames returns the names by which a query or a search knows the projects.
func (p *proof) projectNames(projects []*project) (names []string, err error) {
	err = p.settle(func() *Refusal {
		names = nil
		for _, project := range projects {
			names = append(names, p.projectName(project))
		}
		return nil
	})
	return names, err
}

func (p *proof) grantsProject(o Owner) bool {
	found := p.findProject(o)
	return found != nil && found.granted
}

// grantsRepository needs the project to agree too, wherever the owner names one.
func (p *proof) grantsRepository(o Owner) bool {
	home := p.findProject(o)
	if home == nil && o.namesProject() {
		return false
	}
	if listed := p.org.homes[fold(o.repositoryID)]; listed != nil {
		return home == nil || home == listed
	}
	if home != nil && o.repository != "" {
		return home.hasRepository[fold(o.repository)]
	}
	if !p.org.repositoryLacksID || !catalog.IsGUID(o.repositoryID) {
		return false
	}
	actual := p.owner(p.ref(catalog.Repository, o.repositoryID))
	listed := p.findProject(actual)
	return listed != nil && listed.hasRepository[fold(actual.repository)] && (home == nil || home == listed)
}

// owns reports whether a thing of the given kind, with that owner, is ours.
func (p *proof) owns(kind catalog.Kind, o Owner) bool {
	if !o.exists {
		return false
	}
	switch kind {
	case catalog.Project, catalog.WorkItem:
		return p.grantsProject(o)
	case catalog.Repository:
		return p.grantsRepository(o)
	case catalog.PullRequest:
		return p.grantsRepository(o) && (p.repository == "" || SameName(p.repository, o.repository) || SameName(p.repository, o.repositoryID))
	case catalog.WikiName:
		return p.grantsProject(o) && p.grantsSource(o)
	case catalog.BuildSource:
		return p.owns(catalog.Build, o) && p.grantsSource(o)
	case catalog.BranchPolicy:
		return p.owns(catalog.Build, o) && !slices.ContainsFunc(o.scopes, func(id string) bool {
			return !p.grantsRepository(Owner{repositoryID: id})
		})
	default: // the service keeps these to the project in the path, so only a contradiction counts
		return !o.namesProject() || p.grantsProject(o)
	}
}

// grantsSource covers the repository behind a build or a wiki, if there is one.
// It may be in another project, so its id says more than its name.
func (p *proof) grantsSource(o Owner) bool {
	if catalog.IsGUID(o.repositoryID) {
		return p.grantsRepository(Owner{repositoryID: o.repositoryID})
	}
	return !o.namesRepository() || p.grantsRepository(o)
}

func (p *proof) ownsWorkItem(id string) bool {
	return catalog.IsNumber(id) && p.owns(catalog.WorkItem, p.owner(p.ref(catalog.WorkItem, id)))
}

// ownWorkItems returns those of the ids that are ours, or a refusal if none is.
func (p *proof) ownWorkItems(ids []string) (ours []string, err error) {
	err = p.settle(func() *Refusal {
		ours = slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return !p.ownsWorkItem(id) })
		if len(ours) == 0 {
			return p.notOurs()
		}
		return nil
	})
	return ours, err
}
