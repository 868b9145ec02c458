package catalog

const (
	repo = anywhere + "/git/repositories/{repository}"
	pull = repo + "/pullrequests/{pullRequest}"

	version = "version versionType versionOptions"
)

func repositoryRows() []*Operation {
	var (
		item = "path scopePath recursionLevel includeContentMetadata latestProcessedChange includeLinks includeContent resolveLfs sanitize " +
			"download=false zipForUnix=false $format=json|text" + prefixed("versionDescriptor", version)
		commits = "$top $skip top skip pushId includeLinks" + prefixed("searchCriteria",
			"$top $skip author user ids itemPath fromDate toDate fromCommitId toCommitId excludeDeletes historyMode showOldestCommitsFirst "+
				"includeLinks includePushData includeUserImageUrl includeWorkItems"+prefixed("itemVersion", version)+prefixed("compareVersion", version))
		refs   = "filter filterContains includeLinks includeStatuses includeMyBranches includeTargetBranches latestStatusesOnly peelTags $top continuationToken"
		diff   = "diffCommonCommit $top $skip baseVersion baseVersionType baseVersionOptions targetVersion targetVersionType targetVersionOptions"
		pushes = "$top $skip" + prefixed("searchCriteria", "fromDate toDate pusherId refName includeLinks includeRefUpdates")
	)
	return under(Repos,
		row(V1, "repository-get", repo, "includeParent", only("parentRepository", ARepository)),
		row(V1, "refs-list", repo+"/refs", refs),
		row(V1, "items-list", repo+"/items", item),
		row(V1, "commits-list", repo+"/commits", commits, only("value[].workItems[]", AWorkItemRef)),
		row(V1, "commit-get", repo+"/commits/{commit:sha}", "changeCount", only("workItems[]", AWorkItemRef)),
		row(V1, "commit-changes", repo+"/commits/{commit:sha}/changes", "top skip"),

		row(V2, "repositories-list", anywhere+"/git/repositories", "includeLinks includeAllUrls includeHidden", byRepository,
			each(ARepository), only("value[].parentRepository", ARepository)),
		row(V2, "refs-by-prefix", repo+"/refs/{prefix:path}", refs),
		row(V2, "items-list", repo+"/items", item, file),
		row(V2, "item-by-path", repo+"/items/{item:path}", item, file),
		row(V2, "blob-get", repo+"/blobs/{blob:sha}", "resolveLfs download=false $format=json|text", file),
		row(V2, "tree-get", repo+"/trees/{tree:sha}", "recursive $format=json"),
		row(V2, "tag-get", repo+"/annotatedtags/{tag:sha}", ""),
		row(V2, "commit-statuses", repo+"/commits/{commit:sha}/statuses", "top skip latestOnly"),
		row(V2, "merge-bases", repo+"/commits/{commit:sha}/mergebases", "otherCommitId!={sha}"),
		row(V2, "diff", repo+"/diffs/commits", diff),
		row(V2, "branch-stats", repo+"/stats/branches", "name"+prefixed("baseVersionDescriptor", version)),
		row(V2, "pushes-list", repo+"/pushes", pushes, each(InPath), only("value[].commits[].workItems[]", AWorkItemRef)),
		row(V2, "push-get", repo+"/pushes/{push:int}", "includeCommits includeRefUpdates", is(InPath), only("commits[].workItems[]", AWorkItemRef)),
	)
}

func pullRequestRows() []*Operation {
	const (
		get       = "maxCommentLength $top $skip includeCommits includeWorkItemRefs"
		iteration = pull + "/iterations/{iteration:int}"
		thread    = pull + "/threads/{thread:int}"
	)
	var (
		search = "maxCommentLength $top $skip" + prefixed("searchCriteria", "status title labels tagsFilterOperator creatorId reviewerId "+
			"repositoryId sourceRepositoryId sourceRefName targetRefName minTime maxTime queryTimeRangeType includeLinks")
		one = all(is(APullRequest), pullRequestParts(""))
	)
	return under(Repos,
		row(V1, "pull-requests-list", repo+"/pullrequests", search, each(InPath), pullRequestParts("value[].")),
		row(V1, "pull-request-get", pull, get, one),
		row(V1, "pull-request-get-by-id", org+"/git/pullrequests/{pullRequest}", get, one),
		row(V1, "pull-request-threads", pull+"/threads", "$top $skip $iteration $baseIteration"),
		row(V1, "pull-request-iterations", pull+"/iterations", "includeCommits", only("value[].commits[].workItems[]", AWorkItemRef)),
		row(V1, "pull-request-reviewers", pull+"/reviewers", ""),
		row(V1, "pull-request-work-items", pull+"/workitems", "", each(AWorkItemRef)),

		row(V2, "pull-request-get-by-id", anywhere+"/git/pullrequests/{pullRequest}", get, byRepository, one),
		row(V2, "project-pull-requests-list", anywhere+"/git/pullrequests", search, byRepository, each(APullRequest), pullRequestParts("value[].")),
		row(V2, "pull-request-commits", pull+"/commits", "$top continuationToken", only("value[].workItems[]", AWorkItemRef)),
		row(V2, "pull-request-iteration", iteration, "", only("commits[].workItems[]", AWorkItemRef)),
		row(V2, "pull-request-iteration-changes", iteration+"/changes", "$top $skip $compareTo"),
		row(V2, "pull-request-iteration-commits", iteration+"/commits", "top skip", only("value[].workItems[]", AWorkItemRef)),
		row(V2, "pull-request-iteration-statuses", iteration+"/statuses", ""),
		row(V2, "pull-request-iteration-status", iteration+"/statuses/{status:int}", ""),
		row(V2, "pull-request-statuses", pull+"/statuses", ""),
		row(V2, "pull-request-status", pull+"/statuses/{status:int}", ""),
		row(V2, "pull-request-thread", thread, "$iteration $baseIteration"),
		row(V2, "pull-request-comments", thread+"/comments", ""),
		row(V2, "pull-request-comment", thread+"/comments/{comment:int}", ""),
		row(V2, "pull-request-comment-likes", thread+"/comments/{comment:int}/likes", ""),
		row(V2, "pull-request-reviewer", pull+"/reviewers/{reviewer:guid}", ""),
		row(V2, "pull-request-labels", pull+"/labels", "projectId={guid}"),
		row(V2, "pull-request-label", pull+"/labels/{label:name}", "projectId={guid}"),
		row(V2, "pull-request-properties", pull+"/properties", ""),
	)
}

// pullRequestParts covers what a pull request of ours may say of other owners.
func pullRequestParts(at string) trait {
	return all(
		only(at+"workItemRefs[]", AWorkItemRef),
		only(at+"commits[].workItems[]", AWorkItemRef),
		only(at+"forkSource", OfRepository),
		only(at+"repository.parentRepository", ARepository),
	)
}

func branchPolicyRows() []*Operation {
	const one = project + "/policy/configurations/{branchPolicy}"
	return under(Repos,
		row(V2, "policies-list", project+"/policy/configurations", "scope policyType $top continuationToken", each(ABranchPolicy)),
		row(V2, "branch-policies-list", project+"/git/policy/configurations", "repositoryId refName policyType $top continuationToken", each(ABranchPolicy)),
		row(V2, "policy-get", one, "", is(ABranchPolicy)),
		row(V2, "policy-revisions", one+"/revisions", "$top $skip", each(ABranchPolicy)),
		row(V2, "policy-revision", one+"/revisions/{revision:int}", "", is(ABranchPolicy)),
		row(V2, "policy-evaluations", project+"/policy/evaluations", "artifactId!={review} includeNotApplicable $top $skip", byRepository, each(AnEvaluation)),
		row(V2, "policy-types", project+"/policy/types", ""),
		row(V2, "policy-type", project+"/policy/types/{type:guid}", ""),
	)
}

func gitRows() []*Operation {
	return under(Git,
		row(V2, "refs", remote+"/info/refs", "service!=git-upload-pack", unversioned,
			serves(maxTextBytes, "application/x-git-upload-pack-advertisement")),
		row(V2, "upload-pack", remote+"/git-upload-pack", "", unversioned, post(UploadPackBody),
			serves(maxPackBytes, "application/x-git-upload-pack-result")),
	)
}
