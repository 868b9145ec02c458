package material

import (
	"encoding/json"
	"fmt"

	"ado-proxy/proxy/strictjson"
)

const (
	// Schema names the material document's format.
	Schema = "ado-aw/ado-proxy-material/v1"
	// MaxDocumentBytes holds RSA leaves for some hundreds of hosts.
	MaxDocumentBytes = 2 << 20
)

// Material is everything secret that the engine is handed.
type Material struct {
	Identity
	// Bearer is zero while the first token is still to come from a renewer.
	Bearer Bearer
}

// document is the wire form. JSON carries each []byte as base64.
type document struct {
	Schema string                  `json:"schema"`
	CACert []byte                  `json:"ca_cert"`
	Token  []byte                  `json:"token,omitempty"`
	Leaves map[string]documentLeaf `json:"leaves"`
}

type documentLeaf struct {
	Key  []byte `json:"key"`
	Cert []byte `json:"cert"`
}

// Encode returns the material document.
func (m Material) Encode() (Secret, error) {
	doc := document{Schema: Schema, CACert: m.CA, Token: m.Bearer.Reveal(), Leaves: map[string]documentLeaf{}}
	for host, leaf := range m.Leaves {
		doc.Leaves[host] = documentLeaf{Key: leaf.Key.Reveal(), Cert: leaf.Cert}
	}
	encoded, err := json.Marshal(doc)
	return NewSecret(encoded), err
}

// Decode reads a material document strictly. No error quotes a value.
func Decode(encoded Secret) (Material, error) {
	if len(encoded.Reveal()) > MaxDocumentBytes {
		return Material{}, fmt.Errorf("material: larger than %d bytes", MaxDocumentBytes)
	}
	var doc document
	if err := strictjson.Decode(encoded.Reveal(), &doc); err != nil {
		return Material{}, fmt.Errorf("material: %w", err)
	}
	if doc.Schema != Schema {
		return Material{}, fmt.Errorf("material: schema must be %q", Schema)
	}
	m := Material{Identity: Identity{CA: doc.CACert, Leaves: make(map[string]Leaf, len(doc.Leaves))}}
	for host, leaf := range doc.Leaves {
		m.Leaves[host] = Leaf{Cert: leaf.Cert, Key: NewSecret(leaf.Key)}
	}
	if len(doc.Token) > 0 {
		var err error
		if m.Bearer, err = ParseBearer(doc.Token); err != nil {
			return Material{}, fmt.Errorf("material: %w", err)
		}
	}
	return m, nil
}
