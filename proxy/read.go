package proxy

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"ado-proxy/proxy/catalog"
	"ado-proxy/proxy/decision"
	"ado-proxy/proxy/policy"
)

// read serves a request to a protected host.
func (e *Engine) read(x *exchange) error {
	host := x.conn.host()
	if x.conn.serverName != "" && x.conn.serverName != host || hostOf(x.r.Host) != host && !x.r.URL.IsAbs() {
		return &policy.Refusal{Reason: decision.HostMismatch, Detail: "the CONNECT target, the server name and Host do not agree"}
	}
	claim, refusal := e.policy.Authorize(policy.Request{
		Method: x.r.Method, Host: host, Target: x.r.RequestURI, HasBody: x.r.ContentLength != 0,
		Accept: x.r.Header["Accept"], ContentType: strings.Join(x.r.Header["Content-Type"], ","),
	})
	if refusal != nil {
		return refusal
	}
	op := claim.Operation()
	x.record.Operation = op.ID

	deadline := e.limits.read
	if op.MaxBytes > catalog.MaxJSONBytes {
		deadline = e.limits.transfer
	}
	due := x.record.Time.Add(deadline)
	ctx, cancel := context.WithDeadlineCause(x.r.Context(), due, errTimedOut)
	defer cancel()
	x.conn.client.due.set(due) // a context does not end a write
	defer x.conn.client.due.clear()
	if err := e.reads.take(ctx, e.limits.queue); err != nil {
		return err
	}
	defer e.reads.leave()
	e.clients.occupy(x.conn.client)

	body, err := e.readBody(ctx, x, claim)
	if err != nil {
		return err
	}
	defer body.release() // not sooner: it stands for the grant's copy too
	grant, err := claim.Prove(body.bytes, &ownerLookup{e, ctx})
	if err != nil {
		return err
	}
	return e.relay(ctx, x, grant)
}

// readBody returns the body of a POST, decompressed.
func (e *Engine) readBody(ctx context.Context, x *exchange, claim *policy.Claim) (buffer, error) {
	limit := claim.MaxBodyBytes()
	if limit == 0 {
		return buffer{}, nil
	}
	var err error
	var stream io.Reader = &upload{body: http.MaxBytesReader(nil, x.r.Body, limit), client: x.conn.client}
	length := x.r.ContentLength
	switch encoding := strings.Join(x.r.Header["Content-Encoding"], ","); {
	case encoding == "gzip" && claim.Operation().Body == catalog.UploadPackBody:
		stream, err = gzip.NewReader(stream)
		length = -1
	case encoding != "":
		return buffer{}, &policy.Refusal{Reason: decision.BodyNotAllowed, Detail: "the operation takes no Content-Encoding"}
	}
	var body buffer
	if err == nil {
		body, err = readWhole(ctx, e.memory.bodies, stream, length, limit)
	}
	_, tooLong := errors.AsType[*http.MaxBytesError](err)
	_, failed := errors.AsType[*failure](err)
	switch {
	case err == nil || failed:
		return body, err
	case tooLong || errors.Is(err, errTooLong):
		return buffer{}, &policy.Refusal{Reason: decision.RequestTooLarge, Detail: fmt.Sprintf("the body is larger than %d KiB", limit>>10)}
	case ctx.Err() != nil:
		return buffer{}, context.Cause(ctx)
	}
	return buffer{}, &policy.Refusal{Reason: decision.BodyNotAllowed, Detail: "the body is cut short or badly encoded"}
}
