package topology

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/mount"
	"github.com/docker/docker/pkg/stdcopy"
	"github.com/docker/go-connections/nat"

	"ado-proxy/material"
)

// DefaultGateway is the name that AWF's flags and the agent expect.
const DefaultGateway = "awmg-mcpg"

const (
	dockerSocket  = "/var/run/docker.sock"
	gatewayLogDir = "/tmp/gh-aw/mcp-logs"
	// digestsLabel holds what [digestsOf] returns.
	digestsLabel = "ado-proxy.digests"
)

// GatewaySpec is how to run the MCP Gateway. Unlike the engine it is another's
// image and holds the Docker socket, so hardening it would protect nothing.
type GatewaySpec struct {
	Name, Image string
	// Socket is the daemon's, by its path on the daemon's machine. Empty means
	// the one that we use or, over TCP, the usual path.
	Socket string
	Port   uint16
	// Env is for its servers. It shows in the container's settings.
	Env map[string]string
	// Hidden are the values to keep out of its log.
	Hidden []string
	// Config holds the key, and travels on stdin only.
	Config material.Secret
}

// LaunchGateway replaces the job's gateway and its children with a new one,
// and feeds it. What a failure leaves behind carries the job's labels.
func (d *Docker) LaunchGateway(ctx context.Context, spec GatewaySpec) (Container, error) {
	if err := d.Vacate(ctx, spec.Name); err != nil {
		return Container{}, err
	}
	if _, err := d.StopGateway(ctx); err != nil {
		return Container{}, err
	}
	creating, done := linger(ctx)
	defer done()
	id, err := d.create(creating, d.gatewayBlueprint(spec))
	if errdefs.IsNotFound(err) {
		err = fmt.Errorf("%w\nhint: gateway pulls nothing; run \"docker pull %s\" first", err, spec.Image)
	}
	if err != nil {
		return Container{}, err
	}
	gateway, err := d.start(creating, spec.Name, id)
	if err != nil {
		return gateway, fmt.Errorf("%w\nhint: pass --port if %d is taken, or --docker-socket if the daemon's socket is elsewhere", err, spec.Port)
	}
	return gateway, d.failed(d.feed(ctx, id, spec.Config), "send the config to %q", spec.Name)
}

func (d *Docker) gatewayBlueprint(spec GatewaySpec) blueprint {
	number := strconv.Itoa(int(spec.Port))
	port := nat.Port(number + "/tcp")
	env := []string{"MCP_GATEWAY_PORT=" + number, "MCP_GATEWAY_DOMAIN=" + spec.Name}
	for _, name := range slices.Sorted(maps.Keys(spec.Env)) {
		env = append(env, name+"="+spec.Env[name])
	}
	labels := d.Labels(Gateway)
	labels[digestsLabel] = digestsOf(spec.Hidden)
	socket := dockerSocket
	if path, local := strings.CutPrefix(d.api.DaemonHost(), "unix://"); local {
		socket = path
	}
	return blueprint{
		name: spec.Name,
		config: container.Config{
			Image:        spec.Image,
			Entrypoint:   []string{"/app/awmg"},
			Cmd:          []string{"--routed", "--listen", "0.0.0.0:" + number, "--config-stdin", "--log-dir", gatewayLogDir},
			Env:          env,
			Labels:       labels,
			ExposedPorts: nat.PortSet{port: {}},
			// It reads to the end of stdin, which comes when we detach.
			OpenStdin: true, StdinOnce: true,
		},
		host: container.HostConfig{
			NetworkMode:  "bridge",
			PortBindings: nat.PortMap{port: {{HostIP: "127.0.0.1", HostPort: number}}},
			Mounts:       []mount.Mount{{Type: mount.TypeBind, Source: cmp.Or(spec.Socket, socket), Target: dockerSocket}},
			LogConfig:    readableLog(),
		},
	}
}

// readableLog lets teardown read a log back, whichever driver the daemon prefers.
func readableLog() container.LogConfig {
	return container.LogConfig{Type: "json-file", Config: map[string]string{"max-size": "8m", "max-file": "2"}}
}

func (d *Docker) feed(ctx context.Context, id string, stdin material.Secret) error {
	ctx, cancel := context.WithTimeout(ctx, d.Timeout)
	defer cancel()
	_, err := hijacking(ctx, func() (int, error) {
		stream, err := d.api.ContainerAttach(ctx, id, container.AttachOptions{Stream: true, Stdin: true})
		if err != nil {
			return 0, err
		}
		defer stream.Close()
		defer context.AfterFunc(ctx, stream.Close)()
		return stream.Conn.Write(stdin.Reveal())
	})
	return err
}

// GatewayStdout returns what the gateway has printed so far, key and all.
func (d *Docker) GatewayStdout(ctx context.Context, gateway Container) (io.Reader, error) {
	var stdout bytes.Buffer
	stream, err := d.api.ContainerLogs(ctx, gateway.ID, container.LogsOptions{ShowStdout: true})
	if err == nil {
		defer stream.Close()
		_, err = stdcopy.StdCopy(&stdout, io.Discard, stream)
	}
	return &stdout, d.failed(err, "read the output of %q", gateway.Name)
}
