// Package preflight checks, just before the agent runs, that the boundary is
// in place. It changes nothing, and reports every failure rather than the first.
package preflight

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/go-multierror"

	"ado-proxy/material"
	"ado-proxy/proxy/control"
	"ado-proxy/topology"
)

// Checks says what to check.
type Checks struct {
	Connect func(context.Context) (*topology.Docker, error)
	// Peers must be running. The engine is checked whether it is listed or not.
	Peers       []string
	CAFile      string
	Stash       material.Stash
	MinValidity time.Duration
	// Folders fails if the agent could change what teardown relies on.
	Folders func() error
}

// Report holds the results in a fixed order.
type Report struct {
	OK     bool     `json:"ok"`
	Checks []Result `json:"checks"`
}

// Result is one check's finding, or its failure and hint.
type Result struct {
	Name   string `json:"name"`
	OK     bool   `json:"ok"`
	Detail string `json:"detail"`
	err    error
}

func result(name, finding string, err error) Result {
	if err != nil {
		finding = err.Error()
	}
	return Result{Name: name, OK: err == nil, Detail: finding, err: err}
}

// Err returns the failures together, or nil.
func (r Report) Err() error {
	var failures *multierror.Error
	for _, check := range r.Checks {
		failures = multierror.Append(failures, check.err)
	}
	return failures.ErrorOrNil()
}

// Run makes every check that it can. One that needs the engine's answer is
// left out if there is none, which is a failure already.
func (c Checks) Run(ctx context.Context) Report {
	var report Report
	var status control.Status
	if docker, err := c.Connect(ctx); err != nil {
		report.Checks = []Result{result("docker", "", err)}
	} else {
		defer docker.Close()
		report.Checks, status = c.checkContainers(ctx, docker)
	}
	report.Checks = append(report.Checks,
		checkCA(c.CAFile, status.CAFingerprint),
		checkKeys(c.Stash),
		result("folders", "out of the agent's reach", c.Folders()))
	report.OK = report.Err() == nil
	return report
}

// checkContainers asks the daemon everything at once.
func (c Checks) checkContainers(ctx context.Context, docker *topology.Docker) (results []Result, status control.Status) {
	peers := slices.DeleteFunc(slices.Clone(c.Peers), func(name string) bool { return name == docker.Container })
	results = make([]Result, 2+len(peers))
	var renewer Result
	var renewerExists bool

	var checks sync.WaitGroup
	checks.Go(func() { results[0], status = checkEngine(ctx, docker) })
	checks.Go(func() { results[1] = result("network", docker.Network+" is internal", docker.CheckNetwork(ctx)) })
	checks.Go(func() { renewer, renewerExists = checkRenewer(ctx, docker) })
	for i, name := range peers {
		checks.Go(func() {
			peer, err := docker.FindRunning(ctx, name)
			if err == nil && docker.Anothers(peer) {
				err = docker.CheckOwner(peer)
			}
			results[2+i] = result("peer", name+" is running", err)
		})
	}
	checks.Wait()

	if renewerExists || status.Renewal.Automatic {
		results = append(results, renewer)
	}
	if status.Ready {
		renewing := status.Renewal.Automatic && renewer.OK && status.Renewal.Failures == 0
		results = append(results, checkBearer(status, renewing, c.MinValidity))
	}
	return results, status
}
