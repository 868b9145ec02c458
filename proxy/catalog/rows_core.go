package catalog

// The stems that routes share.
const (
	org     = "/{org}/_apis"
	project = "/{org}/{project}/_apis"
	// anywhere is for routes whose ids are organization-wide.
	anywhere = "/{org}/{project?}/_apis"
	team     = "/{org}/{project}/{team?}/_apis"
	remote   = "/{org}/{project?}/_git/{repository}"
)

func discoveryRows() []*Operation {
	const connect = "connectOptions lastChangeId lastChangeId64"
	return under(Discovery,
		row(V1, "host-options", org, "allHostTypes=true|false", options, topology, on(EveryHost)),
		row(V1, "area-options", org+"/{area:name}", "", options, topology, on(EveryHost)),
		row(V1, "resource-areas", org+"/resourceareas", "", topology, on(EveryHost), each(ALocation)),
		row(V1, "connection-data", org+"/connectiondata", connect),
		row(V1, "sps-host-options", "/_apis", "allHostTypes=true|false", options, topology, on(HostSPS)),
		row(V1, "sps-resource-area", "/_apis/resourceareas/{resourceArea}", "", topology, on(HostSPS)),

		row(V2, "connection-data", org+"/connectiondata", connect, unversioned, on(EveryHost)),
		row(V2, "resource-area", org+"/resourceareas/{area:guid}", "", topology, on(EveryHost), is(ALocation)),
		row(V2, "repository-info", remote+"/vsts/info", "", unversioned, only("repository.parentRepository", ARepository)),
	)
}

func coreRows() []*Operation {
	const teams = org + "/projects/{project}/teams"
	return under(Core,
		row(V1, "project-get", org+"/projects/{project}", "includeCapabilities includeHistory"),
		row(V1, "project-validation-probe", org+"/projects", "stateFilter $top $skip continuationToken getDefaultTeamImageUrl", each(AProject)),

		row(V2, "teams-list-all", org+"/teams", "$mine $top $skip $expandIdentity", each(OfProject)),
		row(V2, "teams-list", teams, "$mine $top $skip $expandIdentity", each(InPath)),
		row(V2, "team-get", teams+"/{team}", "$expandIdentity", is(InPath)),
		row(V2, "team-members", teams+"/{team}/members", "$top $skip"),
	)
}

func identityRows() []*Operation {
	const byName = "searchFilter!=General|AccountName|DisplayName|MailAddress|DirectoryAlias filterValue!={personName} queryMembership=None|0"
	return under(Identities,
		row(V2, "lookup", org+"/identities", byName, on(HostIdentities), without("value[].members", "value[].memberOf", "value[].memberIds")),
	)
}
