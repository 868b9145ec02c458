package topology

import (
	"context"
	"slices"
	"strings"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/network"
	"github.com/docker/docker/api/types/volume"
	"github.com/hashicorp/go-multierror"
)

// stopSeconds is how long a process has to finish its requests and its log.
const stopSeconds = 5

// Volumes says what a removal does with volumes.
type Volumes bool

// WithVolumes removes them too.
const WithVolumes Volumes = true

// Stop ends a container's process, which may already have ended.
func (d *Docker) Stop(ctx context.Context, c Container) error {
	if c.stopped() {
		return nil
	}
	err := d.api.ContainerStop(ctx, c.ID, container.StopOptions{Timeout: new(stopSeconds)})
	return d.failed(unlessGone(err), "stop container %q", c.Name)
}

// Remove kills and removes a container, which may already be gone.
func (d *Docker) Remove(ctx context.Context, c Container, volumes Volumes) error {
	err := d.api.ContainerRemove(ctx, c.ID, container.RemoveOptions{Force: true, RemoveVolumes: bool(volumes)})
	return d.failed(unlessGone(err), "remove container %q", c.Name)
}

// list returns the ID and Name of the job's containers, in any state. With no
// roles given it returns them all.
func (d *Docker) list(ctx context.Context, roles ...Role) ([]Container, error) {
	found, err := d.api.ContainerList(ctx, container.ListOptions{All: true, Filters: d.filter()})
	var containers []Container
	for _, c := range found {
		if len(roles) == 0 || slices.Contains(roles, Role(c.Labels[roleLabel])) {
			containers = append(containers, Container{ID: c.ID, Name: strings.TrimPrefix(strings.Join(c.Names, ","), "/")})
		}
	}
	return containers, d.failed(err, "list containers")
}

// RemoveContainers removes the job's containers in those roles, or all of them.
func (d *Docker) RemoveContainers(ctx context.Context, volumes Volumes, roles ...Role) error {
	containers, err := d.list(ctx, roles...)
	var removals multierror.Group
	for _, c := range containers {
		removals.Go(func() error { return d.Remove(ctx, c, volumes) })
	}
	return multierror.Append(removals.Wait(), err).ErrorOrNil()
}

// RemoveNetworks removes the networks that the job made.
func (d *Docker) RemoveNetworks(ctx context.Context) error {
	found, err := d.api.NetworkList(ctx, network.ListOptions{Filters: d.filter()})
	var removals multierror.Group
	for _, n := range found {
		removals.Go(func() error { return d.removeNetwork(ctx, n.ID, n.Name) })
	}
	return multierror.Append(removals.Wait(), d.failed(err, "list networks")).ErrorOrNil()
}

// RemoveVolumes removes those of the job's volumes that outlived their container.
func (d *Docker) RemoveVolumes(ctx context.Context) error {
	found, err := d.api.VolumeList(ctx, volume.ListOptions{Filters: d.filter()})
	failures := multierror.Append(nil, d.failed(err, "list volumes"))
	for _, v := range found.Volumes {
		failures = multierror.Append(failures, d.failed(unlessGone(d.api.VolumeRemove(ctx, v.Name, false)), "remove volume %.12s", v.Name))
	}
	return failures.ErrorOrNil()
}
