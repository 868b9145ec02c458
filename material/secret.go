// Package material mints, holds, stashes and shreds the secrets of one run:
// the interception keys and the bearer.
//
// The CA's key lives only inside [Mint]. Everything else that must stay private
// is a [Secret], which cannot be printed or marshalled by accident.
package material

import (
	"errors"
	"fmt"
	"io"
)

// Secret keeps its bytes out of reach of fmt, encoding/json and reflection.
// The zero value is empty.
type Secret struct{ reveal func() []byte }

// NewSecret takes ownership of b.
func NewSecret(b []byte) Secret {
	return Secret{reveal: func() []byte { return b }}
}

// Reveal returns the bytes, which the caller must not change. Searching for
// its name finds every place where a secret is used.
func (s Secret) Reveal() []byte {
	if s.reveal == nil {
		return nil
	}
	return s.reveal()
}

// IsZero reports whether the secret is empty.
func (s Secret) IsZero() bool { return len(s.Reveal()) == 0 }

// Format prints a placeholder under every verb.
func (Secret) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, "[secret]") }

// MarshalText always fails: a format that carries secrets reveals them by hand.
func (Secret) MarshalText() ([]byte, error) {
	return nil, errors.New("a secret cannot be marshalled")
}
