package material

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

// Sentinel is what clients hold in place of a credential. It is not a secret.
const Sentinel = "ado-proxy-injects-the-real-credential"

// MaxBearerBytes is several times the size of an Entra token with many groups.
const MaxBearerBytes = 16 << 10

// Bearer is an Azure DevOps access token that is safe to put in a header.
// The zero value is no token.
type Bearer struct {
	Secret
	// Expires is zero when the token does not state its expiry.
	Expires time.Time
}

// ParseBearer checks a token and reads its expiry if it is a JWT. White space
// around it is dropped. No error quotes the token.
func ParseBearer(raw []byte) (Bearer, error) {
	token := bytes.Clone(bytes.TrimSpace(raw))
	switch {
	case len(token) == 0:
		return Bearer{}, errors.New("the bearer is empty")
	case len(token) > MaxBearerBytes:
		return Bearer{}, fmt.Errorf("the bearer is longer than %d bytes", MaxBearerBytes)
	case bytes.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }):
		return Bearer{}, errors.New("the bearer holds a space, a line break or a character outside ASCII; pass the token alone")
	}
	return Bearer{Secret: NewSecret(token), Expires: jwtExpiry(token)}, nil
}

// Expired reports whether the token states an expiry that has passed.
func (b Bearer) Expired(now time.Time) bool {
	return !b.Expires.IsZero() && !now.Before(b.Expires)
}

// jwtExpiry checks no signature: the token comes from the runner, and the
// service has the last word on it.
func jwtExpiry(token []byte) time.Time {
	parts := bytes.Split(token, []byte("."))
	if len(parts) != 3 {
		return time.Time{}
	}
	payload, err := base64.RawURLEncoding.AppendDecode(nil, bytes.TrimRight(parts[1], "="))
	var claims struct {
		Exp *float64 `json:"exp"`
	}
	if err != nil || json.Unmarshal(payload, &claims) != nil || claims.Exp == nil {
		return time.Time{}
	}
	const lastSecondOf9999 = 253402300799
	return time.Unix(int64(max(0, min(*claims.Exp, lastSecondOf9999))), 0).UTC()
}
