package topology

import (
	"strconv"
	"time"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/mount"
)

// MemoryLimit is each container's, with no swap beyond it.
const MemoryLimit = 256 << 20

// The inside of our containers.
const (
	program    = "ado-proxy"
	uid        = 65532
	controlDir = "/run/ado-proxy"
	logDir     = "/var/log/ado-proxy"
	renewerDir = "/run/renewer"

	engineSocket  = controlDir + "/engine.sock"
	renewerSocket = renewerDir + "/renewer.sock"
)

// Spec is what varies between launches. None of it is secret: all of it shows
// in the container's settings.
type Spec struct {
	// Image is empty for one made from the running binary.
	Image         string
	UpstreamProxy string
	MaxLifetime   time.Duration
	// Renewing prepares for [Docker.LaunchRenewer].
	Renewing bool
}

// blueprint is a container that is yet to be created.
type blueprint struct {
	name   string
	config container.Config
	host   container.HostConfig
}

func (j Job) engineBlueprint(spec Spec, image string) blueprint {
	b := j.hardened(j.Container, Engine, image, j.Network, "proxy",
		"--control-socket", engineSocket, "--log-dir", logDir,
		"--upstream-proxy", spec.UpstreamProxy, "--max-lifetime", spec.MaxLifetime.String())
	b.host.Mounts = []mount.Mount{j.freshVolume(controlDir, controlVolume, image), j.freshVolume(logDir, logVolume, image)}
	// Docker's default too, but a daemon may differ, and the engine binds 443.
	b.host.Sysctls = map[string]string{"net.ipv4.ip_unprivileged_port_start": "0"}
	return b
}

// renewerBlueprint gives the renewer the engine's socket, and keeps its own
// where the engine cannot reach it.
func (j Job) renewerBlueprint(spec Spec, engine Container) blueprint {
	b := j.hardened(j.RenewerName(), Renewer, engine.image, j.RenewerName(), "renewer",
		"--control-socket", renewerSocket, "--engine-socket", engineSocket, "--max-lifetime", spec.MaxLifetime.String())
	b.host.Mounts = []mount.Mount{{Type: mount.TypeVolume, Source: engine.volumes[controlDir], Target: controlDir, ReadOnly: true}}
	b.host.Tmpfs = map[string]string{renewerDir: "size=64k,mode=0700,uid=" + strconv.Itoa(uid)}
	return b
}

func (j Job) hardened(name string, role Role, image, network string, args ...string) blueprint {
	return blueprint{
		name: name,
		config: container.Config{
			Image:      image,
			Entrypoint: []string{program},
			Cmd:        args,
			User:       strconv.Itoa(uid) + ":" + strconv.Itoa(uid),
			Labels:     j.Labels(role),
		},
		host: container.HostConfig{
			NetworkMode:    container.NetworkMode(network),
			ReadonlyRootfs: true,
			CapDrop:        []string{"ALL"},
			SecurityOpt:    []string{"no-new-privileges"},
			IpcMode:        container.IPCModeNone,
			RestartPolicy:  container.RestartPolicy{Name: container.RestartPolicyDisabled},
			LogConfig:      readableLog(),
			Resources: container.Resources{
				Memory:     MemoryLimit,
				MemorySwap: MemoryLimit,
				PidsLimit:  new(int64(256)),
				Ulimits:    []*container.Ulimit{{Name: "core"}},
			},
		},
	}
}

// freshVolume has no name, so no run can inherit another's log or socket, and
// the daemon makes and removes it with the container.
func (j Job) freshVolume(target string, role Role, image string) mount.Mount {
	labels := j.Labels(role)
	labels[imageLabel] = image
	return mount.Mount{Type: mount.TypeVolume, Target: target, VolumeOptions: &mount.VolumeOptions{Labels: labels}}
}
