package catalog

import "slices"

func testRows() []*Operation {
	const (
		plan    = project + "/testplan/plans/{testPlan}"
		suite   = plan + "/suites/{suite:int}"
		results = project + "/testresults"
		details = "publishContext groupBy $filter $orderby shouldIncludeResults queryRunSummaryForInProgress"
		stage   = "pipelineId!={build} stageName phaseName jobName "
	)
	var (
		// A test case is a work item, and may have come from another project.
		cases  = all(each(InPath), only("value[].workItem", AWorkItemRef))
		points = all(each(InPath), only("value[].testCaseReference", AWorkItemRef))
		vstmr  = all(on(HostTestResults), bugs)
	)
	return under(Tests, slices.Concat([]*Operation{
		row(V2, "plans-list", project+"/testplan/plans", "owner includePlanDetails filterActivePlans continuationToken", each(InPath)),
		row(V2, "plan-get", plan, "", is(InPath)),
		row(V2, "suites-list", plan+"/suites", "expand asTreeView continuationToken", each(InPath)),
		row(V2, "suite-get", suite, "expand", is(InPath)),
		row(V2, "cases-list", suite+"/testcase", "testIds configurationIds witFields returnIdentityRef expand excludeFlags isRecursive continuationToken", cases),
		row(V2, "case-get", suite+"/testcase/{workItem}", "witFields returnIdentityRef", cases),
		row(V2, "points-list", suite+"/testpoint", "pointId testPointIds testCaseId returnIdentityRef includePointDetails isRecursive continuationToken", points),

		row(V2, "results-by-build", results+"/resultsbybuild", "buildId!={build} publishContext outcomes $top continuationToken", vstmr),
		row(V2, "results-by-pipeline", results+"/resultsbypipeline", stage+"outcomes includeAllBuildRuns $top", vstmr),
		row(V2, "result-details-by-build", results+"/resultdetailsbybuild", "buildId!={build} "+details, vstmr),
		row(V2, "result-details-by-release", results+"/resultdetailsbyrelease", "releaseId!={release} releaseEnvId "+details, vstmr),
		row(V2, "result-summary-by-build", results+"/resultsummarybybuild", "buildId!={build} publishContext includeFailureDetails", vstmr),
		row(V2, "result-summary-by-pipeline", results+"/resultsummarybypipeline", stage+"includeFailureDetails", vstmr),
		row(V2, "metrics", results+"/metrics", stage+"metricNames groupByNode", vstmr),
	}, testRunRows("", results, vstmr), testRunRows("classic-", project+"/test", bugs))...)
}

// testRunRows are served twice: on their own host, and by the older area on the main one.
func testRunRows(prefix, area string, common trait) []*Operation {
	const (
		runs = "buildUri owner tmiRunId planId includeRunDetails automated minLastUpdatedDate maxLastUpdatedDate state planIds isAutomated " +
			"publishContext buildIds buildDefIds branchName releaseIds releaseDefIds releaseEnvIds releaseEnvDefIds runTitle $top $skip continuationToken"
		run = "/runs/{testRun}"
	)
	return []*Operation{
		row(V2, prefix+"runs-list", area+"/runs", runs, each(InPath), common),
		row(V2, prefix+"run-get", area+run, "includeDetails includeTags", is(InPath), common),
		row(V2, prefix+"run-statistics", area+run+"/statistics", "", common),
		row(V2, prefix+"run-results", area+run+"/results", "detailsToInclude outcomes $newTestsOnly $top $skip", common),
		row(V2, prefix+"run-result", area+run+"/results/{result:int}", "detailsToInclude", common),
	}
}

func bugs(op *Operation) { only("**.associatedBugs[]", AWorkItemRef)(op) }
