package topology

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/containerd/errdefs"

	"ado-proxy/material"
)

const (
	redacted = "[removed]"
	// minSecretLength keeps a value such as "true" from blotting out the log.
	minSecretLength = 6
	// gatewayLogLines is more than the daemon keeps under [readableLog].
	gatewayLogLines = 1 << 20
)

var gatewayKey = regexp.MustCompile(`mcpgkey[A-Z2-7]{26,}`)

// NewGatewayKey mints a key in a shape that [RedactGatewayKey] knows, so that
// no later step needs the key in order to hide it.
func NewGatewayKey() material.Secret { return material.NewSecret([]byte("mcpgkey" + rand.Text())) }

// RedactGatewayKey removes every key from a log. The gateway prints its own.
func RedactGatewayKey(log []byte) []byte { return gatewayKey.ReplaceAllLiteral(log, []byte(redacted)) }

// HaltGateway stops the job's gateway, then removes the containers that it
// started. The gateway's own container stays, for its log.
func (d *Docker) HaltGateway(ctx context.Context) ([]Container, error) {
	gateways, err := d.list(ctx, Gateway)
	for _, listed := range gateways {
		gateway, inspectErr := d.Inspect(ctx, listed.ID)
		err = cmp.Or(err, inspectErr, d.Stop(ctx, gateway))
	}
	return gateways, cmp.Or(err, d.removeChildren(ctx))
}

// StopGateway removes the job's gateway and its children. It returns the
// gateway's log without secrets, which is nil if there was no gateway.
func (d *Docker) StopGateway(ctx context.Context) (log []byte, err error) {
	gateways, err := d.HaltGateway(ctx)
	for _, gateway := range gateways {
		text, logErr := d.gatewayLog(ctx, gateway)
		log = append(log, text...)
		err = cmp.Or(err, logErr, d.Remove(ctx, gateway, WithVolumes))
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

// gatewayLog also removes the values that the step passed in, since the
// pipeline masks its own log but not a published file.
func (d *Docker) gatewayLog(ctx context.Context, gateway Container) ([]byte, error) {
	found, err := d.api.ContainerInspect(ctx, gateway.ID)
	if err != nil {
		return nil, d.failed(unlessGone(err), "inspect container %q", gateway.Name)
	}
	names := strings.Split(found.Config.Labels[variablesLabel], "=")
	var secrets []string
	for _, entry := range found.Config.Env {
		if name, value, _ := strings.Cut(entry, "="); slices.Contains(names, name) && len(value) >= minSecretLength {
			secrets = append(secrets, value, base64.RawStdEncoding.EncodeToString([]byte(value)))
		}
	}
	// One secret may be part of another.
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })

	log, err := d.Logs(ctx, gateway, gatewayLogLines)
	for _, secret := range secrets {
		log = bytes.ReplaceAll(log, []byte(secret), []byte(redacted))
	}
	return log, err
}
