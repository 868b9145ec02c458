package catalog

func wikiRows() []*Operation {
	const wiki = anywhere + "/wiki/wikis/{wiki}"
	at := prefixed("versionDescriptor", version)
	return under(Wiki,
		row(V2, "wikis-list", anywhere+"/wiki/wikis", "", each(AWiki)),
		row(V2, "wiki-get", wiki, "", is(AWiki)),
		row(V2, "page-get", wiki+"/pages", "path recursionLevel includeContent"+at, text),
		row(V2, "page-by-id", wiki+"/pages/{page:int}", "recursionLevel includeContent", text),
		row(V2, "page-stats", wiki+"/pages/{page:int}/stats", "pageViewsForDays"),
		row(V2, "pages-list", wiki+"/pagesbatch", at, post(WikiPagesBody)),
	)
}

func searchRows() []*Operation {
	const search = anywhere + "/search"
	// Facets count matches in every project, whatever the filters say.
	hits := func(body Body, shape Shape) trait {
		return all(on(HostSearch), post(body), only("results[]", shape), without("facets.*"))
	}
	return under(Search,
		row(V2, "code", search+"/codesearchresults", "", byRepository, hits(CodeSearchBody, OfRepository)),
		row(V2, "commits", search+"/commitsearchresults", "", byRepository, hits(CommitSearchBody, OfRepository)),
		row(V2, "wiki", search+"/wikisearchresults", "", hits(WikiSearchBody, AWikiHit)),
		row(V2, "work-items", search+"/workitemsearchresults", "", hits(WorkItemSearchBody, OfProject)),
	)
}
