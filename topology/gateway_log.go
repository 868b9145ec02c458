package topology

import (
	"archive/tar"
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	"ado-proxy/material"
)

const (
	redacted = "[removed]"
	// minSecretLength keeps a value such as "true" from blotting out the log.
	minSecretLength = 6
	// gatewayLogLines is more than the daemon keeps under [readableLog].
	gatewayLogLines   = 1 << 20
	maxServerLogBytes = 64 << 10
)

var gatewayKey = regexp.MustCompile(`mcpgkey[A-Z2-7]{26,}`)

// NewGatewayKey mints a key in a shape that can be recognised, so that no
// later step needs the key in order to hide it.
func NewGatewayKey() material.Secret { return material.NewSecret([]byte("mcpgkey" + rand.Text())) }

// digestsOf describes values, raw and in base64, by length and hash. As a label
// that lets a later step find them in a log without holding them.
func digestsOf(values []string) string {
	var forms []string
	for _, value := range values {
		if len(value) >= minSecretLength {
			forms = append(forms, value, base64.RawStdEncoding.EncodeToString([]byte(value)))
		}
	}
	// One may be part of another, so the longest goes first.
	slices.SortFunc(forms, func(a, b string) int { return len(b) - len(a) })
	for i, form := range forms {
		forms[i] = fmt.Sprintf("%d:%x", len(form), sha256.Sum256([]byte(form)))
	}
	return strings.Join(forms, " ")
}

// redact removes any gateway's key, and the values that the container was given
// from the step: the pipeline masks its own log but not a published file.
func (c Container) redact(log []byte) []byte {
	for digest := range strings.FieldsSeq(c.digests) {
		var length int
		var hash []byte
		if _, err := fmt.Sscanf(digest, "%d:%x", &length, &hash); err != nil || length < minSecretLength {
			continue
		}
		for i := 0; i+length <= len(log); i++ {
			if sum := sha256.Sum256(log[i : i+length]); bytes.Equal(sum[:], hash) {
				log = bytes.ReplaceAll(log, log[i:i+length], []byte(redacted))
				break
			}
		}
	}
	return gatewayKey.ReplaceAllLiteral(log, []byte(redacted))
}

// DiagnoseServer adds a server's own log to an error, if it has one. The gateway
// writes a server's stderr to a file in its container, and not to its own log.
func (d *Docker) DiagnoseServer(ctx context.Context, gateway Container, server string, cause error) error {
	stream, _, err := d.api.CopyFromContainer(ctx, gateway.ID, path.Join(gatewayLogDir, server+".log"))
	if err != nil {
		return cause
	}
	defer stream.Close()
	var log []byte
	_ = saveOnlyFile(tar.NewReader(stream), func(file io.Reader) (err error) {
		log, err = io.ReadAll(io.LimitReader(file, maxServerLogBytes))
		return err
	})
	// A line that was cut short could end in part of a secret.
	log = gateway.redact(log[:bytes.LastIndexByte(log, '\n')+1])
	return fmt.Errorf("%w\n  %s:%s", cause, server, quoteLog(log))
}

// quoteLog indents a log's lines, so that none can pass for one of ours.
func quoteLog(log []byte) string {
	var quoted strings.Builder
	for line := range bytes.Lines(log) {
		fmt.Fprintf(&quoted, "\n  | %.2000s", bytes.TrimRight(line, "\r\n"))
	}
	return quoted.String()
}
