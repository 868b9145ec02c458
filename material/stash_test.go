package material

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

func TestAStashIsClaimedOnceAndOverwritten(t *testing.T) {
	stash := Stash{Dir: t.TempDir()}
	minted, err := Mint([]string{"dev.azure.com"})
	if err == nil {
		err = stash.Put(minted)
	}
	if err != nil {
		t.Fatal(err)
	}
	// An open file shows what the removed one was left holding.
	witness, err := os.Open(stash.Path())
	if err != nil {
		t.Fatal(err)
	}
	defer witness.Close()

	claimed, err := stash.Claim()
	if err == nil {
		_, err = claimed.Certificates([]string{"dev.azure.com"})
	}
	if err != nil || !bytes.Equal(claimed.CA, minted.CA) {
		t.Fatalf("claimed another identity: %v", err)
	}
	var left bytes.Buffer
	if n, _ := left.ReadFrom(witness); n == 0 || len(bytes.Trim(left.Bytes(), "\x00")) > 0 {
		t.Error("the file was not overwritten")
	}
	if again, err := stash.Claim(); again.CA != nil || err != nil {
		t.Errorf("second claim: %v", err)
	}
}

func TestClaimRemovesWhatItCannotUse(t *testing.T) {
	victim := filepath.Join(t.TempDir(), "victim")
	if err := os.WriteFile(victim, []byte("untouched"), 0o600); err != nil {
		t.Fatal(err)
	}
	for name, plant := range map[string]func(path string) error{
		"a torn file": func(path string) error { return os.WriteFile(path, []byte(`{"schema":`), 0o600) },
		"a link":      func(path string) error { return os.Symlink(victim, path) },
	} {
		stash := Stash{Dir: t.TempDir()}
		if err := plant(stash.Path()); err != nil {
			t.Fatal(err)
		}
		_, err := stash.Claim()
		if held, _ := stash.Holds(); err == nil || held {
			t.Errorf("%s: error %v, still held: %t", name, err, held)
		}
	}
	if content, _ := os.ReadFile(victim); string(content) != "untouched" {
		t.Error("shredding followed the link")
	}
}
