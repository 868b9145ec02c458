package topology

import (
	"archive/tar"
	"bytes"
	"context"
	"crypto/rand"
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

// NewGatewayKey mints a key in a shape that [RedactGatewayKey] knows, so that
// no later step needs the key in order to hide it.
func NewGatewayKey() material.Secret { return material.NewSecret([]byte("mcpgkey" + rand.Text())) }

// RedactGatewayKey removes every key from a log. The gateway prints its own.
func RedactGatewayKey(log []byte) []byte { return gatewayKey.ReplaceAllLiteral(log, []byte(redacted)) }

// redact also removes the values that the step passed in, since the pipeline
// masks its own log but not a published file. It returns no log if it cannot.
func (d *Docker) redact(ctx context.Context, gateway Container, log []byte) ([]byte, error) {
	found, err := d.api.ContainerInspect(ctx, gateway.ID)
	if err != nil {
		return nil, d.failed(unlessGone(err), "inspect container %q", gateway.Name)
	}
	names := strings.Split(found.Config.Labels[variablesLabel], "=")
	var secrets []string
	for _, entry := range found.Config.Env {
		if name, value, _ := strings.Cut(entry, "="); slices.Contains(names, name) && len(value) >= minSecretLength {
			secrets = append(secrets, value, base64.RawStdEncoding.EncodeToString([]byte(value)))
		}
	}
	// One secret may be part of another.
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })

	for _, secret := range secrets {
		log = bytes.ReplaceAll(log, []byte(secret), []byte(redacted))
	}
	return RedactGatewayKey(log), nil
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
	log, _ = d.redact(ctx, gateway, log[:bytes.LastIndexByte(log, '\n')+1])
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
