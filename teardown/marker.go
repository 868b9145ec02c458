package teardown

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"ado-proxy/topology/folder"
)

// Start leaves teardown two empty files in the state folder. Each is named for
// the engine, with one of these endings.
const (
	// uncollected says that any artifacts are from before this run, so they are
	// to be replaced and not kept.
	uncollected = ".uncollected"
	// launching outlives start only if start was killed.
	launching = ".launching"
)

// settleTime is ample for the daemon to finish creating one object.
const settleTime = 2 * time.Second

// BeginRun is for start to call before it creates anything. It must call
// launched once it has no call to the daemon under way.
func BeginRun(state folder.Folder, engine string) (launched func(), err error) {
	launched = func() { _ = folder.Remove(state.Path(engine + launching)) } // at worst, teardown waits
	return launched, cmp.Or(state.Write(engine+uncollected, 0o600, nil), state.Write(engine+launching, 0o600, nil))
}

// Uncollected reports whether start has run for that engine and teardown has not.
func Uncollected(stateDir, engine string) bool {
	return exists(filepath.Join(stateDir, engine+uncollected))
}

// Pending reports whether any run that uses the state folder awaits teardown.
func Pending(stateDir string) bool {
	markers, _ := fs.Glob(os.DirFS(stateDir), "*"+uncollected) // the pattern is valid
	return len(markers) > 0
}

// awaitKilledStart gives the daemon time to finish what a killed start asked
// for. Until then the object is in no list, and no call can wait for it.
func awaitKilledStart(stateDir, engine string) error {
	marker := filepath.Join(stateDir, engine+launching)
	if !exists(marker) {
		return nil
	}
	time.Sleep(settleTime)
	return folder.Remove(marker)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
