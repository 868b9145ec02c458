package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"ado-proxy/material"
	"ado-proxy/proxy/catalog"
)

// A site is what a server is set up from.
type site struct {
	dir, service string
	load         load
	inner        material.Identity
	upstreamCA   []byte
}

// A server is a subject that is ready for load.
type server struct {
	tlsAddr, proxyAddr string
	ca                 []byte
	pid                int
	stop               func()
}

// A launcher starts a server, and the hop that leads from it to the service.
type launcher func(context.Context, site) (server, error)

func (s site) path(name string) string { return filepath.Join(s.dir, name) }

func (s site) write(files map[string][]byte) (err error) {
	for name, content := range files {
		err = errors.Join(err, os.WriteFile(s.path(name), content, 0o600))
	}
	return err
}

func (s site) writeInputs(version catalog.Version) error {
	return s.write(map[string][]byte{"policy.json": grants(version, s.load.grants).Encode(), "upstream.pem": s.upstreamCA})
}

func (b *bench) ours(ctx context.Context, s site) (server, error) {
	return engine(ctx, s, catalog.V2, b.binary, "proxy")
}

func (b *bench) other(ctx context.Context, s site) (server, error) {
	return engine(ctx, s, catalog.V1, "/bin/sh", "-c", "exec "+b.peer+` "$@"`, "peer")
}

func engine(ctx context.Context, s site, version catalog.Version, command ...string) (server, error) {
	hop, hopErr := startHop(ctx, loopback, s.service, s.load.link)
	ports, portsErr := freePorts(2)
	m := material.Material{Identity: s.inner, Bearer: material.Bearer{Secret: material.NewSecret([]byte(bearer()))}}
	input, inputErr := m.Encode()
	if err := errors.Join(hopErr, portsErr, inputErr, s.writeInputs(version)); err != nil {
		return server{}, err
	}
	cmd := exec.Command(command[0], append(command[1:],
		"--policy-file", s.path("policy.json"), "--upstream-proxy", "http://"+hop, "--public-ca-file", s.path("ca.pem"),
		"--log-dir", s.path("log"), "--listen-address", loopback, "--tls-port", ports[0], "--listen-port", ports[1])...)
	cmd.Env = append(os.Environ(), "SSL_CERT_FILE="+s.path("upstream.pem"), "NODE_EXTRA_CA_CERTS="+s.path("upstream.pem"))
	cmd.Stdin = bytes.NewReader(input.Reveal())
	return spawn(ctx, cmd, server{tlsAddr: loopback + ":" + ports[0], proxyAddr: loopback + ":" + ports[1], ca: s.inner.CA})
}

// noEngine sends clients straight to the hop.
func noEngine(ctx context.Context, s site) (server, error) {
	hop, err := startHop(ctx, loopback, s.service, s.load.link)
	return server{proxyAddr: hop, stop: func() {}}, err
}

func freePorts(n int) (ports []string, err error) {
	for range n {
		listener, err := net.Listen("tcp", loopback+":0")
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		ports = append(ports, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	}
	return ports, nil
}

// spawn returns once the process listens on its TLS port, which opens last.
func spawn(ctx context.Context, cmd *exec.Cmd, s server) (server, error) {
	var output bytes.Buffer
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = &output, &output, &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return server{}, err
	}
	running, cancel := context.WithCancel(context.WithoutCancel(ctx))
	go func() {
		defer cancel()
		_ = cmd.Wait() // its output says more
	}()
	s.pid = cmd.Process.Pid
	s.stop = func() {
		if running.Err() == nil {
			_ = syscall.Kill(-s.pid, syscall.SIGKILL) // its own group, in case a peer is a script
		}
		<-running.Done()
	}
	for end := time.Now().Add(20 * time.Second); running.Err() == nil && ctx.Err() == nil && time.Now().Before(end); time.Sleep(10 * time.Millisecond) {
		if conn, err := net.Dial("tcp", s.tlsAddr); err == nil {
			return s, conn.Close()
		}
	}
	s.stop()
	return server{}, fmt.Errorf("it did not come to listen: %.500q", output.String())
}

// peakMiB returns the most memory that a process has had resident, or NaN.
func peakMiB(pid int) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	for line := range bytes.Lines(status) {
		var kib float64
		if _, err := fmt.Sscanf(string(line), "VmHWM: %f", &kib); err == nil {
			return kib / 1024
		}
	}
	return math.NaN()
}
