package steps

import (
	"context"
	"path/filepath"

	"github.com/hashicorp/go-multierror"

	"ado-proxy/teardown"
	"ado-proxy/topology"
	"ado-proxy/topology/folder"
)

// Teardown collects the evidence and removes everything else. It is safe to
// repeat.
type Teardown struct{ Host }

// Run goes on past failures, and past signals: a cancelled job needs it most.
// Each call to the daemon still has its time limit.
func (t Teardown) Run(ctx context.Context) error {
	ctx = context.WithoutCancel(ctx)
	// Shredding comes first because it needs no daemon.
	failures := multierror.Append(nil, t.Stash().Shred())
	docker, err := t.Connect(ctx)
	if err != nil {
		return multierror.Append(failures, err)
	}
	defer docker.Close()

	outcome, err := t.dismantle(ctx, docker)
	failures = multierror.Append(failures, err)
	if !teardown.Pending(t.StateDir) { // else a restart of that run could get a wider policy
		failures = multierror.Append(failures, folder.Remove(filepath.Join(t.StateDir, keptPolicy)))
	}
	if outcome.Warning != "" {
		t.Console.Warn("%s", outcome.Warning)
	}
	if outcome.Summary != "" {
		t.Console.Done("collected the logs in %s: %s", t.LogsDir, outcome.Counts)
		t.Console.UploadSummary(outcome.Summary)
	}
	if failures.ErrorOrNil() == nil {
		t.Console.Done("no container, network, volume or key of this job is left")
	}
	return failures.ErrorOrNil()
}

func (h Host) dismantle(ctx context.Context, docker *topology.Docker) (teardown.Outcome, error) {
	var logs *folder.Folder
	err := h.checkLogsDir()
	if err == nil {
		var made folder.Folder
		if made, err = folder.Make(h.LogsDir); err == nil {
			logs = &made
		}
	}
	outcome, teardownErr := teardown.Teardown{Docker: docker, StateDir: h.StateDir, Logs: logs}.Run(ctx)
	return outcome, multierror.Append(nil, err, teardownErr).ErrorOrNil()
}
