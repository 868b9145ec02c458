package folder

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
)

func TestRefuseFollowsLinksBothWays(t *testing.T) {
	dir := t.TempDir()
	in := func(name string) string { return filepath.Join(dir, name) }
	err := errors.Join(os.Mkdir(in("work"), 0o700), os.Mkdir(in("safe"), 0o700),
		os.Symlink(in("work"), in("safe/in")), os.Symlink(in("safe"), in("work/out")))
	if err != nil {
		t.Fatal(err)
	}
	for path, refused := range map[string]bool{
		"work": true, "work/not/yet": true, "safe/in/state": true, "work/out/state": true,
		"safe/state": false, "workshop": false, ".": false,
	} {
		if err := (AgentWritable{in("work")}).Refuse("it", in(path), "move it"); (err != nil) != refused {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestAFailedCopyKeepsTheOldFileAndLeavesNoDraft(t *testing.T) {
	f, err := Private(filepath.Join(t.TempDir(), "a/b"))
	if err == nil {
		err = f.Write("file", 0o600, []byte("old"))
	}
	if err != nil {
		t.Fatal(err)
	}
	err = f.Copy("file", 0o600, io.MultiReader(strings.NewReader("half"), iotest.ErrReader(io.ErrUnexpectedEOF)))
	content, _ := os.ReadFile(f.Path("file"))
	entries, _ := os.ReadDir(f.Path("."))
	if err == nil || string(content) != "old" || len(entries) != 1 {
		t.Errorf("error %v, content %q, entries %v", err, content, entries)
	}
}
