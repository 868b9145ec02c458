package topology

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/containerd/errdefs"
)

// HaltGateway stops the job's gateway, then removes the containers that it
// started. The gateway's own container stays, for its log.
func (d *Docker) HaltGateway(ctx context.Context) ([]Container, error) {
	gateways, err := d.list(ctx, Gateway)
	for i, listed := range gateways {
		var inspectErr error
		gateways[i], inspectErr = d.Inspect(ctx, listed.ID)
		err = cmp.Or(err, inspectErr, d.Stop(ctx, gateways[i]))
	}
	gateways = slices.DeleteFunc(gateways, func(c Container) bool { return !c.Exists() })
	return gateways, cmp.Or(err, d.removeChildren(ctx))
}

// StopGateway removes the job's gateway and its children. It returns the
// gateway's log without secrets, which is nil if there was no gateway.
func (d *Docker) StopGateway(ctx context.Context) (log []byte, err error) {
	gateways, err := d.HaltGateway(ctx)
	for _, gateway := range gateways {
		text, readErr := d.Logs(ctx, gateway, gatewayLogLines)
		log = append(log, text...)
		err = cmp.Or(err, readErr, d.Remove(ctx, gateway, WithVolumes))
	}
	return log, err
}

// removeChildren asks until none is listed. A child that ends at EOF is already
// being removed by the daemon, which refuses to be asked twice.
func (d *Docker) removeChildren(ctx context.Context) error {
	for deadline := time.Now().Add(d.Timeout); ; time.Sleep(20 * time.Millisecond) {
		err := d.RemoveContainers(ctx, WithVolumes, GatewayChild)
		if !errors.Is(err, errdefs.ErrConflict) || time.Now().After(deadline) {
			return err
		}
	}
}
