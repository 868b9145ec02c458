package catalog

func workItemRows() []*Operation {
	const (
		item     = anywhere + "/wit/workitems/{workItem}"
		comment  = item + "/comments/{comment:int}"
		comments = "$top continuationToken includeDeleted $expand order"
		kind     = project + "/wit/workitemtypes/{type:name}"
	)
	one := all(is(AWorkItem), only("relations[]", ARelation))
	return under(Boards,
		row(V1, "work-item-get", item, "fields asOf $expand", one),
		row(V1, "work-item-get-by-id", org+"/wit/workitems/{workItem}", "fields asOf $expand", one),
		row(V1, "work-item-comments", item+"/comments", comments),
		row(V1, "work-item-updates", item+"/updates", "$top $skip", only("value[].relations.*[]", ARelation)),
		row(V1, "work-item-revisions", item+"/revisions", "$top $skip $expand", only("value[].relations[]", ARelation)),

		row(V2, "work-item-comments", item+"/comments", comments+" ids"),
		row(V2, "work-item-update", item+"/updates/{update:int}", "", only("relations.*[]", ARelation)),
		row(V2, "work-item-revision", item+"/revisions/{revision:int}", "$expand", only("relations[]", ARelation)),
		row(V2, "work-item-comment", comment, "includeDeleted $expand"),
		row(V2, "work-item-comment-versions", comment+"/versions", ""),
		row(V2, "work-item-comment-reactions", comment+"/reactions", ""),
		row(V2, "types-list", project+"/wit/workitemtypes", ""),
		row(V2, "type-get", kind, ""),
		row(V2, "type-states", kind+"/states", ""),
		row(V2, "type-fields", kind+"/fields", "$expand"),
		row(V2, "type-field", kind+"/fields/{field:name}", "$expand"),
		row(V2, "categories-list", project+"/wit/workitemtypecategories", ""),
		row(V2, "category-get", project+"/wit/workitemtypecategories/{category:name}", ""),
		row(V2, "fields-list", anywhere+"/wit/fields", "$expand"),
		row(V2, "field-get", anywhere+"/wit/fields/{field:name}", ""),
		row(V2, "relation-types-list", org+"/wit/workitemrelationtypes", ""),
		row(V2, "relation-type-get", org+"/wit/workitemrelationtypes/{relation:name}", ""),
		row(V2, "artifact-link-types", org+"/wit/artifactlinktypes", ""),
		row(V2, "tags-list", project+"/wit/tags", ""),
	)
}

func planningRows() []*Operation {
	const (
		nodes     = project + "/wit/classificationnodes"
		saved     = "$expand $depth $includeDeleted $useIsoDateFormat"
		iteration = team + "/work/teamsettings/iterations/{iteration:guid}"
		board     = team + "/work/boards/{board:name}"
	)
	return under(Boards,
		row(V2, "nodes-list", nodes, "ids $depth errorPolicy", each(InPath)),
		row(V2, "node-get", nodes+"/{node:path}", "$depth", is(InPath)),
		row(V2, "saved-queries-list", project+"/wit/queries", saved+" $filter $top", each(InPath)),
		row(V2, "saved-query-get", project+"/wit/queries/{query}", saved, is(InPath)),
		row(V2, "saved-query-by-path", project+"/wit/queries/{query:path}", saved, is(InPath)),
		row(V2, "team-settings", team+"/work/teamsettings", ""),
		row(V2, "team-areas", team+"/work/teamsettings/teamfieldvalues", ""),
		row(V2, "team-iterations", team+"/work/teamsettings/iterations", "$timeframe"),
		row(V2, "team-iteration", iteration, "", is(InPath)),
		row(V2, "team-iteration-work-items", iteration+"/workitems", "", only("workItemRelations[]", AWorkItemLink)),
		row(V2, "team-capacity", iteration+"/capacities", ""),
		row(V2, "team-member-capacity", iteration+"/capacities/{member:guid}", ""),
		row(V2, "team-days-off", iteration+"/teamdaysoff", ""),
		row(V2, "iteration-capacity", project+"/work/iterations/{iteration:guid}/iterationcapacities", ""),
		row(V2, "backlog-configuration", team+"/work/backlogconfiguration", ""),
		row(V2, "backlogs-list", team+"/work/backlogs", ""),
		row(V2, "backlog-get", team+"/work/backlogs/{backlog:name}", ""),
		row(V2, "backlog-work-items", team+"/work/backlogs/{backlog:name}/workitems", "", only("workItems[]", AWorkItemLink)),
		row(V2, "boards-list", team+"/work/boards", ""),
		row(V2, "board-get", board, "", is(InPath)),
		row(V2, "board-columns", board+"/columns", ""),
		row(V2, "board-rows", board+"/rows", ""),
	)
}

func queryRows() []*Operation {
	const wiql = "/{org}/{project?}/{team?}/_apis/wit/wiql"
	var (
		results = all(only("workItems[]", AWorkItemRef), only("workItemRelations[]", AWorkItemLink))
		batch   = all(each(AWorkItem), only("value[].relations[]", ARelation))
	)
	return under(Queries,
		row(V2, "wiql", wiql, "timePrecision $top", post(WIQLBody), results),
		row(V2, "saved-query-run", wiql+"/{query}", "timePrecision $top", results),
		row(V2, "predefined-list", project+"/work/predefinedqueries", ""),
		row(V2, "predefined-run", project+"/work/predefinedqueries/{predefined:name}", "includeCompleted $top",
			only("results[]", AWorkItem), without("hasMore")),
		row(V2, "work-items-list", anywhere+"/wit/workitems", "ids!={workItems} fields asOf $expand errorPolicy", batch),
		row(V2, "work-items-batch", anywhere+"/wit/workitemsbatch", "", post(WorkItemBatchBody), batch),
		row(V2, "file-diffs", repo+"/filediffs", "", post(FileDiffsBody)),
		row(V2, "pull-request-query", repo+"/pullrequestquery", "", post(PullRequestQueryBody),
			only("results[].*[]", APullRequest), pullRequestParts("results[].*[].")),
	)
}
