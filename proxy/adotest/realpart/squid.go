package realpart

import (
	"bufio"
	"cmp"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

// SquidOptions configure a real Squid.
type SquidOptions struct {
	// Parent is the address of the stand-in's proxy. Squid sends everything
	// there, and never looks up or dials another host.
	Parent string
	// Listen is host:port. The default is 127.0.0.1, and port 0 is a free port.
	// Containers reach Squid on the address of their network's gateway.
	Listen string
	// Rules are acl and http_access lines; by default all is allowed.
	Rules string
}

// Config returns the configuration, for a test that runs Squid in a container.
// With `squid -N -d1 -f FILE` it writes no file.
func (o SquidOptions) Config() []byte {
	host, port, _ := net.SplitHostPort(o.Parent)
	return fmt.Appendf(nil, `http_port %s
cache_peer %s parent %s 0 default no-query no-digest no-netdb-exchange connect-fail-limit=1000
never_direct allow all
%s
visible_hostname squid.test
cache deny all
cache_mem 0
access_log none
cache_log /dev/null
pid_filename none
netdb_filename none
pinger_enable off
max_filedescriptors 4096
shutdown_lifetime 0 seconds
`, o.Listen, host, port, cmp.Or(o.Rules, "http_access allow all"))
}

// Squid is a running Squid.
type Squid struct {
	// URL is what its clients are given. To restart it, call Stop and pass
	// URL.Host as Listen.
	URL *url.URL
	// Stop ends it. The end of the test does so too.
	Stop func()
}

// StartSquid returns once Squid accepts connections.
func StartSquid(t testing.TB, o SquidOptions) Squid {
	t.Helper()
	program := Need(t, "squid")
	// Squid cannot pick a port itself.
	probe, err := net.Listen("tcp", cmp.Or(o.Listen, "127.0.0.1:0"))
	if err != nil {
		t.Fatal(err)
	}
	o.Listen = probe.Addr().String()
	probe.Close()

	// The service name keeps its shared memory apart from any other Squid's.
	service := fmt.Sprintf("test%dp%d", os.Getpid(), probe.Addr().(*net.TCPAddr).Port)
	cmd := exec.Command(program, "-N", "-d1", "-n", service, "-f", File(t, "squid.conf", o.Config()))
	stderr, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	stop := func() {
		_ = cmd.Process.Kill() // a polite stop takes seconds
		_ = cmd.Wait()
		for _, segment := range []string{"metadata", "queues", "readers"} {
			os.Remove("/dev/shm/" + service + "-cf__" + segment + ".shm")
		}
	}
	t.Cleanup(stop)

	var log strings.Builder
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		fmt.Fprintln(&log, lines.Text())
		if strings.Contains(lines.Text(), "Accepting HTTP") {
			go func() {
				for lines.Scan() {
					continue // a full pipe would stall Squid
				}
			}()
			awaitListener(t, o.Listen)
			return Squid{URL: &url.URL{Scheme: "http", Host: o.Listen}, Stop: stop}
		}
	}
	t.Fatalf("Squid did not start:\n%s", &log)
	return Squid{}
}

// awaitListener covers the moment between Squid's log line and its listen call.
func awaitListener(t testing.TB, addr string) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		conn, err := net.Dial("tcp", addr)
		if err == nil {
			conn.Close()
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("Squid does not listen: %v", err)
		}
	}
}
