package reference

import (
	"bytes"
	"os"
	"testing"

	"ado-proxy/proxy/catalog"
)

func TestTheReferencePageIsCurrent(t *testing.T) {
	page, err := os.ReadFile("../../docs/catalog.md")
	if err != nil || !bytes.Equal(page, Markdown(catalog.For(catalog.V2))) {
		t.Errorf("run: go run ./cmd/ado-proxy catalog --markdown > docs/catalog.md (%v)", err)
	}
}
