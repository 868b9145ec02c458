package main

import (
	"context"
	"time"
)

// A trial measures one subject once.
type trial func(context.Context) (figures, error)

// A scenario is one piece of work, done in turn by each subject.
type scenario struct {
	name, about string
	rows        []row
	// against names the baseline. The baseline and the peer may be nil.
	against              string
	ours, baseline, peer trial
}

// A row is one figure, and what is expected of ours.
type row struct {
	metric metric
	target target
}

const roundTrip = 30 * time.Millisecond

func (b *bench) scenarios() []scenario {
	var (
		far  = link{roundTrip: roundTrip}
		slow = link{roundTrip: roundTrip, bytesPerSecond: 20_000_000 / 8}

		reads    = load{clients: 32, call: smallRead}
		fresh    = load{clients: 32, call: smallRead, newConnections: true}
		large    = load{clients: 32, call: jsonRead(8 << 20)}
		filtered = load{clients: 32, call: filteredList(900_000, false)}
		crowd    = load{clients: 64, call: filteredList(9_000_000, false)}
		granted  = load{clients: 32, call: smallRead, grants: 1000}
		file     = load{clients: 32, call: fileRead(8 << 20), onlyV2: true}
	)
	return []scenario{
		b.besideNginx("read", "2 KiB reads, 32 kept-alive clients, direct TLS", reads, row{rate, atLeast(0.75).times()}),
		b.besideNginx("read-connect", "the same through CONNECT",
			load{clients: 32, call: smallRead, ingress: byConnect}, row{rate, atLeast(0.75).times()}),
		b.besideNginx("fresh", "2 KiB reads, 32 clients, a new connection each", fresh, row{rate, atLeast(0.8).times()}),
		b.besideNginx("fresh-connect", "the same through CONNECT",
			load{clients: 32, call: smallRead, newConnections: true, ingress: byConnect}, row{metric: rate}),
		b.besideNginx("far", "one 2 KiB read at a time, the service 30 ms away",
			load{clients: 1, call: smallRead, link: far}, row{latency, atMost(1.05).times()}),
		b.besideNginx("large", "8 MiB responses, 32 clients", large, row{throughput, atLeast(1.2).times()}, row{memory, atMost(48)}),
		b.besideNginx("denied", "refused writes, 32 clients", load{clients: 32, call: refusedWrite}, row{metric: rate}),
		b.besideNginx("git", "fetches of a 64 MiB pack, 4 clients",
			load{clients: 4, call: gitFetch, ingress: byConnect, onlyV2: true}, row{metric: throughput}, row{metric: memory}),
		{"tunnel", "8 MiB responses from an unprotected host, 32 clients", []row{{metric: throughput}}, "no engine",
			b.trial(b.ours, large.tunnelled()), b.trial(noEngine, large.tunnelled()), b.peerTrial(large.tunnelled())},

		b.besideNginx("mcp", "a warm MCP call: three discovery requests and a read, each on a new connection, 30 ms away",
			load{clients: 1, call: mcpCall, newConnections: true, link: far}, row{trips, atMost(1)}, row{metric: latency}),
		b.besideNginx("owner-unknown", "the comments of a work item not seen before, 30 ms away",
			load{clients: 1, call: comments(serial), link: far}, row{trips, atMost(2)}, row{metric: latency}),
		b.besideNginx("owner-known", "the comments of one work item again, 30 ms away",
			load{clients: 1, call: comments("7"), link: far}, row{trips, atMost(1)}, row{metric: latency}),
		b.besideNginx("filtered", "900 kB pull request lists, a tenth of the entries foreign, 32 clients", filtered, row{throughput, atLeast(200)}),
		b.besideNginx("proved", "1 MiB work items, each proved to be ours, 32 clients",
			load{clients: 32, call: largeWorkItem}, row{throughput, atLeast(200)}),
		b.besideNginx("crowd", "9 MB pull request lists, 64 clients", crowd, row{throughput, atLeast(200)}, row{memory, atMost(halfTheLimit)}),
		b.besideNginx("gzip-slow", "a 900 kB list that the service will compress, at 20 Mbit/s and 30 ms",
			load{clients: 1, call: filteredList(900_000, true), link: slow}, row{latency, atMost(1).times()}),
		b.scaled("gzip-fast", "the filtered scenario with a service that compresses", "filtered",
			load{clients: 32, call: filteredList(900_000, true)}, filtered, row{metric: throughput}),

		b.contained("container-read", "the read scenario, the engine in its container", reads, row{metric: rate}),
		b.contained("container-crowd", "the crowd scenario, the engine in its container", crowd,
			row{metric: throughput}, row{memory, atMost(halfTheLimit)}),

		b.scaled("grants", "the read scenario under 1,000 grants", "1 grant", granted, reads, row{rate, noSteeper}),
		b.scaled("10x-grants", "10,000 grants", "1,000 grants", load{clients: 32, call: smallRead, grants: 10_000}, granted, row{rate, noSteeper}),
		b.scaled("10x-clients", "the read scenario with 320 clients", "32 clients", load{clients: 320, call: smallRead}, reads, row{rate, noSteeper}),
		b.scaled("10x-file", "80 MiB files, 32 clients", "8 MiB files", load{clients: 32, call: fileRead(80 << 20)}, file,
			row{throughput, noSteeper}, row{memory, atMost(48)}),
		b.scaled("10x-filtered", "9 MB pull request lists, 32 clients", "900 kB lists",
			load{clients: 32, call: crowd.call}, filtered, row{throughput, noSteeper}),

		{name: "lifecycle", about: "the steps of a job, the image present", against: "docker", ours: b.steps(false), baseline: b.bareDocker,
			rows: []row{{startTime, atMost(1.4).times()}, {preflightTime, atMost(50).more()}, {statusTime, instant}, {teardownTime, atMost(1.3).times()}}},
		{name: "first-start", about: "provision and start, which makes the image", against: "docker", ours: b.steps(true), baseline: b.bareDocker,
			rows: []row{{startTime, atMost(2.5).times()}}},
		{name: "offline", about: "explain and catalog", ours: b.offline, rows: []row{{explainTime, instant}, {catalogTime, instant}}},
		{name: "audit", about: "a log of 200,000 records", ours: b.audit(200_000), rows: []row{{records, atLeast(300_000)}}},
		{name: "10x-audit", about: "a log of 2,000,000 records", against: "200,000", ours: b.audit(2_000_000), baseline: b.audit(200_000),
			rows: []row{{records, noSteeper}}},
	}
}

func (b *bench) besideNginx(name, about string, l load, rows ...row) scenario {
	direct := l
	direct.ingress = byTLS // nginx has no CONNECT
	return scenario{name, about, rows, "nginx", b.trial(b.ours, l), b.trial(nginx, direct), b.peerTrial(l)}
}

func (b *bench) scaled(name, about, against string, l, usual load, rows ...row) scenario {
	return scenario{name, about, rows, against, b.trial(b.ours, l), b.trial(b.ours, usual), nil}
}

func (b *bench) contained(name, about string, l load, rows ...row) scenario {
	return scenario{name, about, rows, "a process", b.trial(b.container, l), b.trial(b.ours, l), nil}
}

func (b *bench) peerTrial(l load) trial {
	if b.peer == "" || l.onlyV2 {
		return nil
	}
	return b.trial(b.other, l)
}
