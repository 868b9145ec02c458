// Package clients points the agent's tools at the engine: a wrapper for az,
// shell settings for everything else, and a section for the agent's prompt.
//
// None of it is a boundary. The agent can ignore or rewrite it all, and then
// merely has no credential.
package clients

import (
	"path"
	"strconv"
	"strings"

	"ado-proxy/material"
)

// Port is where the engine takes CONNECT.
const Port = 11080

// The files of the public folder.
const (
	CAName      = "ado-proxy-ca.pem"
	WrapperName = "az"
	// ExportsName holds [Settings.Exports], since the agent cannot run our binary.
	ExportsName = "env.sh"
)

// Settings says where a client finds the engine.
type Settings struct {
	// Container is the engine's name on the agent's network.
	Container string
	// PublicDir is the absolute path of the folder that holds the CA.
	PublicDir string
}

// CAFile returns the path of the published CA.
func (s Settings) CAFile() string { return path.Join(s.PublicDir, CAName) }

// Exports returns POSIX shell lines that send a process's HTTPS through the engine.
func (s Settings) Exports() string {
	proxy := "http://" + s.Container + ":" + strconv.Itoa(Port)
	var b strings.Builder
	for _, v := range []struct{ name, value string }{
		// AWF sets both spellings, and curl and Python prefer the lower-case one.
		{"HTTPS_PROXY", proxy},
		{"https_proxy", proxy},
		{"NODE_USE_ENV_PROXY", "1"},
		{"REQUESTS_CA_BUNDLE", s.CAFile()},
		{"CURL_CA_BUNDLE", s.CAFile()},
		{"GIT_SSL_CAINFO", s.CAFile()},
		{"SSL_CERT_FILE", s.CAFile()},
		{"NODE_EXTRA_CA_CERTS", s.CAFile()},
		{"AZURE_DEVOPS_EXT_PAT", material.Sentinel},
	} {
		b.WriteString("export " + v.name + "=" + quote(v.value) + "\n")
	}
	return b.String()
}

// quote makes one shell word that stands for exactly s.
func quote(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }
