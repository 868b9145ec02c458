// Package realpart gives tests the real programs that surround the product:
// Squid, az, the Azure DevOps MCP and our own binary.
//
// A test that needs a missing part is skipped, except under CI=true, where it
// fails.
package realpart

import (
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

// Absent ends a test that cannot run without what is missing.
func Absent(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("CI must have %s", what)
	}
	t.Skipf("needs %s", what)
}

// Need returns the path of a program. It also looks in /usr/sbin, where Debian
// puts Squid and nginx, and which is not on an ordinary user's PATH.
func Need(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		path, err = exec.LookPath(filepath.Join("/usr/sbin", name))
	}
	if err != nil {
		Absent(t, name+" on PATH")
	}
	return path
}

// Binary returns the path of ado-proxy as plain `go install` builds it. Any
// user can run it, and it is outside /tmp, which counts as agent-writable.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := install()
	if err != nil {
		t.Fatalf("go install: %v", err)
	}
	return path
}

var install = sync.OnceValues(installShared)

// File writes a file that any user can read, and returns its path.
func File(t testing.TB, name string, content []byte) string {
	t.Helper()
	path := filepath.Join(openDir(t), name)
	if err := os.WriteFile(path, content, 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

// openDir is like t.TempDir, but other users can enter it.
func openDir(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "ado-proxy-test-")
	if err == nil {
		t.Cleanup(func() { os.RemoveAll(dir) })
		err = os.Chmod(dir, 0o755)
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir
}
