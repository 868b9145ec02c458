package catalog

const (
	build = project + "/build/builds/{build}"
	run   = project + "/pipelines/{definition}/runs/{build}"
)

// noSecrets removes the values of variable groups, and signed links, which the
// agent could follow without the engine.
func noSecrets(op *Operation) {
	without("**.variableGroups.**.variables", "**.signedContent", "**.downloadUrl")(op)
}

func pipelineRows() []*Operation {
	const (
		definition  = project + "/build/definitions/{definition}"
		definitions = "name path repositoryId repositoryType definitionIds queryOrder $top continuationToken minMetricsTime " +
			"builtAfter notBuiltAfter includeAllProperties includeLatestBuilds taskIdFilter processType yamlFilename"
		builds = "definitions queues buildIds buildNumber branchName repositoryId repositoryType minTime maxTime requestedFor reasonFilter " +
			"statusFilter resultFilter tagFilters deletedFilter properties maxBuildsPerDefinition queryOrder $top continuationToken"
	)
	// A build may have been started by another project's, and it quotes its commit's message.
	clean := all(noSecrets, only("**.triggeredByBuild", InPath), only("**.triggerInfo", FromSource))
	return under(Pipelines,
		row(V1, "definitions-list", project+"/build/definitions", definitions, each(InPath), clean),
		row(V1, "definition-get", definition, "revision minMetricsTime propertyFilters includeLatestBuilds", is(InPath), clean),
		row(V1, "builds-list", project+"/build/builds", builds, each(InPath), clean),
		row(V1, "build-get", build, "propertyFilters", is(InPath), clean),
		row(V1, "timeline-get", build+"/timeline", "changeId planId"),
		row(V1, "pipeline-list", project+"/pipelines", "orderBy $top continuationToken", each(InPath), noSecrets),
		row(V1, "pipeline-get", project+"/pipelines/{definition}", "pipelineVersion", is(InPath), noSecrets),
		row(V1, "runs-list", project+"/pipelines/{definition}/runs", "", each(InPath), noSecrets),
		row(V1, "run-get", run, "", is(InPath), noSecrets),

		row(V2, "definition-revisions", definition+"/revisions", ""),
		row(V2, "definition-tags", definition+"/tags", "revision"),
		row(V2, "definition-metrics", definition+"/metrics", "minMetricsTime"),
		row(V2, "build-latest", project+"/build/latest/{pipeline:path}", "branchName", is(OfProject), clean),
		row(V2, "timeline-by-id", build+"/timeline/{timeline:guid}", "changeId planId"),
		row(V2, "build-changes", project+"/build/builds/{buildSource}/changes", "includeSourceChange $top continuationToken"),
		row(V2, "changes-between-builds", project+"/build/changes", "fromBuildId!={buildSource} toBuildId!={buildSource} $top"),
		row(V2, "build-work-items", build+"/workitems", "$top", each(AWorkItemRef)),
		row(V2, "work-items-between-builds", project+"/build/workitems", "fromBuildId!={build} toBuildId!={build} $top", each(AWorkItemRef)),
		row(V2, "build-report", project+"/build/builds/{buildSource}/report", "type"),
		row(V2, "build-tags", build+"/tags", ""),
		row(V2, "tags-list", project+"/build/tags", ""),
		row(V2, "folders-list", project+"/build/folders", "path queryOrder", each(InPath)),
		row(V2, "folders-under", project+"/build/folders/{folder:path}", "queryOrder", each(InPath)),
	)
}

func logRows() []*Operation {
	return under(Logs,
		row(V2, "build-logs-list", build+"/logs", "", noSecrets),
		row(V2, "build-log-get", build+"/logs/{log:int}", "startLine endLine", text),
		row(V2, "run-logs-list", run+"/logs", "$expand=none|0", noSecrets),
		row(V2, "run-log-get", run+"/logs/{log:int}", "$expand=none|0", noSecrets),
		row(V2, "artifacts-list", build+"/artifacts", "", noSecrets, without("value[].resource.url", "value[].resource._links")),
	)
}

func releaseRows() []*Operation {
	const (
		release     = project + "/release/releases/{release}"
		definition  = project + "/release/definitions/{releaseDefinition}"
		definitions = "searchText isExactNameMatch searchTextContainsFolderName path artifactType artifactSourceId tagFilter " +
			"propertyFilters definitionIdFilter isDeleted $expand queryOrder $top continuationToken"
		releases = "definitionId definitionEnvironmentId releaseIdFilter searchText path createdBy statusFilter environmentStatusFilter " +
			"minCreatedTime maxCreatedTime artifactTypeId sourceId artifactVersionId sourceBranchFilter isDeleted tagFilter " +
			"propertyFilters $expand queryOrder $top continuationToken"
		deployments = "definitionId definitionEnvironmentId createdBy createdFor deploymentStatus operationStatus latestAttemptsOnly " +
			"sourceBranch minModifiedTime maxModifiedTime minStartedTime maxStartedTime queryOrder $top continuationToken"
		approvals = "assignedToFilter statusFilter releaseIdsFilter typeFilter includeMyGroupApprovals queryOrder top continuationToken"
	)
	clean := all(on(HostReleases), noSecrets, without("**.variables.*.value", "**.logsContainerUrl"))
	return under(Releases,
		row(V2, "definitions-list", project+"/release/definitions", definitions, each(InPath), clean),
		row(V2, "definition-get", definition, "propertyFilters includeDisabled", is(InPath), clean),
		row(V2, "definition-revisions", definition+"/revisions", "", clean),
		row(V2, "releases-list", project+"/release/releases", releases, each(InPath), clean),
		row(V2, "release-get", release, "approvalFilters propertyFilters $expand $topGateRecords includeDisabledDefinitions", is(InPath), clean),
		row(V2, "environment-get", release+"/environments/{environment:int}", "$expand", is(InPath), clean),
		row(V2, "interventions-list", release+"/manualinterventions", "", each(InPath), clean),
		row(V2, "deployments-list", project+"/release/deployments", deployments, each(InPath), clean),
		row(V2, "approvals-list", project+"/release/approvals", approvals, each(InPath), clean),
		row(V2, "folders-list", project+"/release/folders", "queryOrder", each(InPath), clean),
	)
}
