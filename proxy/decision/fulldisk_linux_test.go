package decision

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func TestReservationsHoldOnAReallyFullDisk(t *testing.T) {
	dir := t.TempDir()
	if err := unix.Mount("tmpfs", dir, "tmpfs", 0, "size=1m"); err != nil {
		t.Skipf("cannot mount a small file system, which takes root: %v", err)
	}
	t.Cleanup(func() { _ = unix.Unmount(dir, unix.MNT_DETACH) })

	w := mustOpen(t, dir)
	mustReserve(t, w, 400)
	if err := os.WriteFile(filepath.Join(dir, "filler"), make([]byte, 2<<20), 0o600); !errors.Is(err, unix.ENOSPC) {
		t.Fatalf("filling the disk: %v", err)
	}
	served := writeUntilRefused(t, w)
	largest := sample()
	largest.Detail = strings.Repeat("x", 5000)
	for range 400 {
		w.Write(largest)
	}
	if err := w.Close(); !errors.Is(err, unix.ENOSPC) {
		t.Errorf("Close = %v, want the full disk", err)
	}
	wantRecords(t, readLog(t, dir), served+400, 0)

	if _, err := Open(dir, Options{}); !errors.Is(err, unix.ENOSPC) {
		t.Errorf("Open on the full disk = %v", err)
	}
}
