package topology

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
)

// LaunchEngine starts an engine that waits to be fed. Its name must be vacant.
// What a failure leaves behind carries the job's labels.
func (d *Docker) LaunchEngine(ctx context.Context, spec Spec) (Container, error) {
	creating, done := linger(ctx)
	defer done()

	// A container needs its network only when it starts, so the two slowest
	// calls can overlap.
	var networkErr error
	var networks sync.WaitGroup
	networks.Go(func() {
		networkErr = d.ensureNetwork(creating, d.Network, Engine)
		if networkErr == nil && spec.Renewing {
			networkErr = d.ensureNetwork(creating, d.RenewerName(), Renewer)
		}
	})
	id, err := d.createEngine(creating, spec)
	networks.Wait()
	if err = cmp.Or(networkErr, err, ctx.Err()); err != nil {
		return Container{}, err
	}
	return d.start(creating, d.Container, id)
}

// LaunchRenewer starts a renewer that waits to be fed.
func (d *Docker) LaunchRenewer(ctx context.Context, spec Spec, engine Container) (Container, error) {
	creating, done := linger(ctx)
	defer done()
	id, err := d.create(creating, d.renewerBlueprint(spec, engine))
	if err != nil {
		return Container{}, err
	}
	return d.start(creating, d.RenewerName(), id)
}

func (d *Docker) createEngine(ctx context.Context, spec Spec) (id string, err error) {
	if spec.Image != "" {
		id, err = d.create(ctx, d.engineBlueprint(spec, spec.Image))
		if errdefs.IsNotFound(err) {
			err = fmt.Errorf("%w\nhint: start pulls nothing; pull the image first, or leave --image out", err)
		}
		return id, err
	}
	image, err := ownImage()
	if err != nil {
		return "", err
	}
	engine := d.engineBlueprint(spec, image.tag)
	if id, err = d.create(ctx, engine); !errdefs.IsNotFound(err) {
		return id, err
	}
	if err := d.importImage(ctx, image); err != nil {
		return "", err
	}
	return d.create(ctx, engine)
}

func (d *Docker) create(ctx context.Context, b blueprint) (id string, err error) {
	created, err := d.api.ContainerCreate(ctx, &b.config, &b.host, nil, nil, b.name)
	return created.ID, d.failed(err, "create container %q", b.name)
}

func (d *Docker) start(ctx context.Context, name, id string) (Container, error) {
	if err := d.api.ContainerStart(ctx, id, container.StartOptions{}); err != nil {
		return Container{}, d.failed(err, "start container %q", name)
	}
	c, err := d.Inspect(ctx, name)
	if err == nil && c.ID != id { // secrets go only to the container that we made
		err = fmt.Errorf("container %q was removed as it started\nhint: give each job on this daemon its own --container and --network", name)
	}
	return c, err
}
