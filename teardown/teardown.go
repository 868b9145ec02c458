// Package teardown collects a job's evidence, and then removes its containers,
// networks and volumes.
//
// It goes on past failures and reports them together. The one thing that it
// leaves on purpose is the volume of a decision log that it could not save, so
// that a second run can.
package teardown

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/go-multierror"

	"ado-proxy/teardown/audit"
	"ado-proxy/topology"
	"ado-proxy/topology/folder"
)

// Teardown is one run over one job.
type Teardown struct {
	Docker   *topology.Docker
	StateDir string
	// Logs is nil if there is nowhere to put the evidence.
	Logs *folder.Folder
	// KeepNetworks is for an engine that is about to be replaced.
	KeepNetworks bool
}

// Outcome is what there is to tell beside the failures.
type Outcome struct {
	// Warning is set if the engine had not been running.
	Warning string
	// Summary is the path of the audit, and Counts its headline.
	Summary, Counts string
}

// Run overlaps the daemon's slow calls wherever their order does not matter.
func (t Teardown) Run(ctx context.Context) (Outcome, error) {
	d := t.Docker
	markerErr := awaitKilledStart(t.StateDir, d.Container)
	engine, engineErr := d.Inspect(ctx, d.Container)
	renewer, renewerErr := d.Inspect(ctx, d.RenewerName())
	failures := multierror.Append(nil, markerErr, engineErr, renewerErr)
	if err := cmp.Or(d.CheckOwner(engine), d.CheckOwner(renewer)); err != nil {
		// Another job has the names, and perhaps the network, but not our labels.
		return Outcome{}, multierror.Append(failures, err, d.RemoveContainers(ctx, topology.WithVolumes))
	}

	for _, c := range []*topology.Container{&engine, &renewer} {
		if d.Anothers(*c) { // stopped, but its evidence is its own job's
			*c = topology.Container{Name: c.Name}
		}
	}

	var e evidence
	if t.Logs != nil && engineErr == nil {
		var err error
		e, err = openEvidence(*t.Logs, t.StateDir, engine)
		failures = multierror.Append(failures, err)
	}

	var stopping multierror.Group
	stopping.Go(func() error { return d.Stop(ctx, engine) })
	stopping.Go(func() error { return d.Stop(ctx, renewer) })
	stopping.Go(func() error { return t.stopGateway(ctx, e) })
	failures = multierror.Append(failures, stopping.Wait())

	// Stopped containers have left their networks, which are the slowest to go.
	var removing, saving multierror.Group
	if !t.KeepNetworks {
		removing.Go(func() error { return d.RemoveNetworks(ctx) })
	}
	saving.Go(func() error { return e.saveLog(ctx, d, engine, audit.LogFile) })
	saving.Go(func() error { return e.saveLog(ctx, d, renewer, renewerLog) })
	decisionsErr := e.saveDecisions(ctx, d, engine)
	failures = multierror.Append(failures, decisionsErr, saving.Wait())

	removing.Go(func() error { return t.remove(ctx, e.open && decisionsErr == nil, renewer, engine) })
	outcome, err := e.summarize()
	outcome.Warning = warning(engine, engineErr)
	return outcome, multierror.Append(failures, err, removing.Wait()).ErrorOrNil()
}

func (t Teardown) stopGateway(ctx context.Context, e evidence) error {
	log, err := t.Docker.StopGateway(ctx)
	if log == nil {
		return err
	}
	return multierror.Append(err, e.save(gatewayLog, log)).ErrorOrNil()
}

// remove takes the named containers first, in order: the renewer uses a volume
// of the engine's, and either may be a stopped one that has no label of ours.
func (t Teardown) remove(ctx context.Context, saved bool, containers ...topology.Container) error {
	volumes := topology.Volumes(saved)
	var failures *multierror.Error
	for _, c := range containers {
		if c.Exists() {
			failures = multierror.Append(failures, t.Docker.Remove(ctx, c, volumes))
		}
	}
	failures = multierror.Append(failures, t.Docker.RemoveContainers(ctx, volumes))
	if !saved {
		return multierror.Append(failures, errors.New("the decision log was not saved, so its volume is kept\nhint: run teardown again"))
	}
	return multierror.Append(failures, t.Docker.RemoveVolumes(ctx)).ErrorOrNil()
}

func warning(engine topology.Container, inspectErr error) string {
	switch {
	case inspectErr != nil || engine.Running():
		return ""
	case !engine.Exists():
		return fmt.Sprintf("container %q was already gone", engine.Name)
	}
	return fmt.Sprintf("container %q was not running: %s", engine.Name, engine.StateLine())
}
