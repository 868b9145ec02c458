package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/docker/docker/api/types/container"

	"ado-proxy/topology/dockertest"
)

func TestTeardownTwiceAfterAKill(t *testing.T) {
	t.Parallel()
	dockertest.Each(t, func(t *testing.T, d *dockertest.Daemon) {
		r := newRig(t, d)
		r.must("start")
		d.Kill(t, r.Container)
		for range 2 {
			wantIn(t, r.must("teardown").Stdout, "##vso[task.logissue type=warning]")
			wantIn(t, r.artifact("container-state.txt"), "state=exited exit=137")
			wantIn(t, r.artifact("container.log"), "listening on ")
			wantIn(t, r.artifact("ado-proxy-decisions.jsonl"), `{"schema":`)
			r.wantNothingLeft()
		}
	})
}

func TestTeardownSavesTheLogOfARemovedEngine(t *testing.T) {
	t.Parallel()
	dockertest.Each(t, func(t *testing.T, d *dockertest.Daemon) {
		r := newRig(t, d)
		// An earlier run's artifacts must not pass for this one's.
		check(t, os.MkdirAll(r.LogsDir, 0o755))
		for _, name := range []string{"container-state.txt", "container.log", "ado-proxy-decisions.jsonl"} {
			check(t, os.WriteFile(filepath.Join(r.LogsDir, name), []byte("earlier\n"), 0o644))
		}
		r.must("start")
		check(t, d.API.ContainerRemove(t.Context(), r.Container, container.RemoveOptions{Force: true}))

		wantIn(t, r.must("teardown").Stderr, "was already gone")
		wantIn(t, r.artifact("container-state.txt"), "state=missing before teardown\n")
		wantIn(t, r.artifact("ado-proxy-decisions.jsonl"), `{"schema":`)
		if _, err := os.Stat(filepath.Join(r.LogsDir, "container.log")); err == nil {
			t.Error("the earlier run's container.log was kept")
		}
		r.wantNothingLeft()
	})
}

func TestTeardownWithAPeerStillAttached(t *testing.T) {
	t.Parallel()
	dockertest.Each(t, func(t *testing.T, d *dockertest.Daemon) {
		r := newRig(t, d)
		r.must("start")
		d.Run(t, dockertest.Peer{Name: r.Container + "-peer", Network: r.Network})
		r.must("teardown")
		r.wantNothingLeft()
		if !r.inspect(r.Container + "-peer").State.Running {
			t.Error("the peer, which is not ours, was stopped")
		}
	})
}

func TestTeardownReportsAPeerThatWillNotLeave(t *testing.T) {
	t.Parallel()
	r := newFakeRig(t)
	r.must("start")
	r.Daemon.Run(t, dockertest.Peer{Name: "peer", Network: r.Network})
	r.inject("POST /networks/ID/disconnect", dockertest.Fail)
	r.mustFail("has active endpoints", "teardown")
}

func TestTeardownLosesNothingToARefusedLogsFolder(t *testing.T) {
	t.Parallel()
	r := newFakeRig(t)
	r.must("start")
	link := filepath.Join(r.Dir, "link")
	check(t, os.Mkdir(r.Env["BUILD_SOURCESDIRECTORY"], 0o755))
	check(t, os.Symlink(r.Env["BUILD_SOURCESDIRECTORY"], link))

	wantIn(t, r.mustFail("which the agent can write", "teardown", "--logs-dir", link+"/logs").Stderr, "its volume is kept")
	if _, err := r.Daemon.API.ContainerInspect(t.Context(), r.Container); err == nil {
		t.Error("the engine, and so the bearer, is still there")
	}
	r.must("teardown")
	wantIn(t, r.artifact("ado-proxy-decisions.jsonl"), `{"schema":`)
	r.wantNothingLeft()
}

func TestTwoEnginesWithOneStateFolder(t *testing.T) {
	t.Parallel()
	r := newFakeRig(t)
	second := []string{"--container", "second", "--network", "second-net"}
	r.must("start", "--without-capability", "boards")
	r.must(append([]string{"start"}, second...)...)
	r.Daemon.Kill(t, r.Container)

	r.must(append([]string{"teardown"}, second...)...)
	r.mustFail("conflicts with the policy that is kept", "start", "--capability", "boards")
	r.must("teardown")
	wantIn(t, r.artifact("container-state.txt"), "exit=137")
}

func TestTeardownShredsWithoutADaemon(t *testing.T) {
	t.Parallel()
	r := newFakeRig(t)
	r.must("provision")
	r.Env["DOCKER_HOST"] = "unix:///nonexistent/docker.sock"
	r.mustFail("cannot reach Docker", "teardown")
	r.wantNoSecret()
}
