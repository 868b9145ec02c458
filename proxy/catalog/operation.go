package catalog

import (
	"net/http"
	"strings"
)

// Operation is one read.
type Operation struct {
	ID         string
	Capability Capability
	Since      Version
	Method     string
	Host       string
	Route      string
	Segments   []Segment
	Query      []Param
	Versioning Versioning
	// Body is empty unless the read is a POST.
	Body  Body
	Media Media
	// Rules screen the response, which is streamed if there are none.
	Rules    []Rule
	MaxBytes int64
	// Topology is set when the response describes the service and no project,
	// so that it may be cached.
	Topology bool
	// ByRepository is set when a repository-only grant is enough for {project},
	// because the rules keep nothing but granted repositories' data.
	ByRepository bool
}

// Versioning says whether a request names an api-version.
type Versioning string

// The versionings.
const (
	VersionRequired Versioning = "required"
	VersionOptional Versioning = "optional"
	VersionAbsent   Versioning = "absent"
)

// Body names the format of a POST's body.
type Body string

// The bodies.
const (
	WIQLBody             Body = "wiql"
	WorkItemBatchBody    Body = "work-item-batch"
	FileDiffsBody        Body = "file-diffs"
	PullRequestQueryBody Body = "pull-request-query"
	WikiPagesBody        Body = "wiki-pages"
	CodeSearchBody       Body = "code-search"
	CommitSearchBody     Body = "commit-search"
	WikiSearchBody       Body = "wiki-search"
	WorkItemSearchBody   Body = "work-item-search"
	UploadPackBody       Body = "upload-pack"
)

// Media lists the media types that an operation serves.
type Media []string

// JSON is the media type of all but a few operations.
const JSON = "application/json"

// The limits on a response, after decompression.
const (
	MaxJSONBytes = 10 << 20
	maxTextBytes = 128 << 20
	maxPackBytes = 8 << 30
)

// A trait sets a row apart from a plain, versioned GET of JSON.
type trait func(*Operation)

func row(since Version, name, route, query string, traits ...trait) *Operation {
	op := &Operation{
		ID: name, Since: since, Method: http.MethodGet, Host: HostMain,
		Route: route, Segments: parseRoute(route), Query: parseParams(query),
		Versioning: VersionRequired, Media: Media{JSON}, MaxBytes: MaxJSONBytes,
	}
	all(traits...)(op)
	return op
}

// under puts rows in a capability, whose name prefixes their ids.
func under(c Capability, rows ...*Operation) []*Operation {
	for _, op := range rows {
		op.ID, op.Capability = string(c)+"."+op.ID, c
	}
	return rows
}

func all(traits ...trait) trait {
	return func(op *Operation) {
		for _, t := range traits {
			t(op)
		}
	}
}

func on(host string) trait { return func(op *Operation) { op.Host = host } }

func post(body Body) trait {
	return func(op *Operation) { op.Method, op.Body = http.MethodPost, body }
}

func serves(limit int64, media string) trait {
	return func(op *Operation) { op.MaxBytes, op.Media = limit, strings.Fields(media) }
}

func options(op *Operation)      { op.Method, op.Versioning = http.MethodOptions, VersionAbsent }
func unversioned(op *Operation)  { op.Versioning = VersionOptional }
func topology(op *Operation)     { op.Topology = true }
func byRepository(op *Operation) { op.ByRepository = true }
func text(op *Operation)         { serves(maxTextBytes, JSON+" text/plain")(op) }
func file(op *Operation)         { serves(maxTextBytes, JSON+" text/plain application/octet-stream")(op) }
