package main

import (
	"errors"
	"os"
	"runtime"
	"runtime/debug"

	"github.com/urfave/cli/v2"
	_ "golang.org/x/crypto/x509roots/fallback" // a scratch image has no roots

	"ado-proxy/material"
	"ado-proxy/proxy"
	"ado-proxy/steps"
	"ado-proxy/steps/clients"
	"ado-proxy/steps/pipeline"
	"ado-proxy/topology"
	"ado-proxy/topology/folder"
)

func proxyCommand() *cli.Command {
	return &cli.Command{
		Name:  "proxy",
		Usage: "run the engine; start does this in a container",
		Description: "Reads the material (certificates, keys and bearer) from stdin and the policy from\n" +
			"--policy-file, or both from --control-socket. Writes lifecycle lines to stderr.",
		Flags: []cli.Flag{
			&cli.PathFlag{Name: "policy-file", EnvVars: []string{"ADO_PROXY_POLICY_FILE"}, Usage: "read the policy from `FILE`"},
			&cli.StringFlag{Name: "upstream-proxy", EnvVars: []string{"AWF_POLICY_PROXY_UPSTREAM_PROXY"}, Usage: "Squid's http:// `URL`, the only way out (required)"},
			&cli.PathFlag{Name: "public-ca-file", EnvVars: []string{"AWF_POLICY_PROXY_PUBLIC_CA_PATH"}, Usage: "write the CA for clients to `FILE`"},
			&cli.PathFlag{Name: "log-dir", EnvVars: []string{"AWF_POLICY_PROXY_LOG_DIR"}, Usage: "write the decision log in `DIR`", DefaultText: "a new temporary folder"},
			&cli.StringFlag{Name: "listen-address", EnvVars: []string{"AWF_POLICY_PROXY_LISTEN_ADDRESS"}, Value: "0.0.0.0", Usage: "listen on `ADDRESS`"},
			&cli.IntFlag{Name: "listen-port", EnvVars: []string{"AWF_POLICY_PROXY_LISTEN_PORT"}, Value: clients.Port, Usage: "take CONNECT on `PORT`"},
			&cli.IntFlag{Name: "tls-port", EnvVars: []string{"ADO_PROXY_TLS_PORT"}, Value: 443, Usage: "take TLS directly on `PORT`"},
			&cli.PathFlag{Name: "control-socket", Usage: "be fed, renewed and asked for status on this Unix `SOCKET`"},
			&cli.DurationFlag{Name: "max-lifetime", Value: steps.DefaultMaxLifetime, Usage: "drop the bearer and exit after this `TIME`"},
		},
		OnUsageError: func(c *cli.Context, err error, _ bool) error { return misconfigured(c, err) },
		Action:       runProxy,
	}
}

func runProxy(c *cli.Context) error {
	upstream, err := proxy.ParseUpstreamProxy(c.String("upstream-proxy"))
	switch lifetime := c.Duration("max-lifetime"); {
	case err != nil:
		return misconfigured(c, errors.New("--upstream-proxy: "+err.Error()))
	case (c.Path("policy-file") == "") == (c.Path("control-socket") == ""):
		return misconfigured(c, errors.New("give either --policy-file or --control-socket"))
	case lifetime <= 0 || lifetime > material.Validity:
		return misconfigured(c, errors.New("--max-lifetime must be above 0 and at most "+material.Validity.String()))
	}
	defer runtime.KeepAlive(tuneCollector())
	process := proxy.Process{
		Config: proxy.Config{
			UpstreamProxy: upstream, LogDir: c.Path("log-dir"), Lifecycle: c.App.ErrWriter,
			ListenAddress: c.String("listen-address"), ListenPort: c.Int("listen-port"), TLSPort: c.Int("tls-port"),
		},
		ControlSocket: c.Path("control-socket"), PolicyFile: c.Path("policy-file"), Stdin: os.Stdin,
		MaxLifetime: c.Duration("max-lifetime"),
	}
	if path := c.Path("public-ca-file"); path != "" {
		process.PublishCA = func(ca []byte) error { return folder.WriteFile(path, 0o644, ca) }
	}
	if process.Run(c.Context) != nil {
		return errReported
	}
	return nil
}

// tuneCollector lets garbage grow to 12 MiB plus half the live heap. By default
// a small heap is collected too often, and one with large buffers too seldom.
// The returned bytes supply the constant; being untouched, they take no memory.
func tuneCollector() []byte {
	const ballast = 24 << 20
	debug.SetGCPercent(50)
	debug.SetMemoryLimit(ballast + topology.MemoryLimit*5/8)
	return make([]byte, ballast)
}

// misconfigured reports wrong usage in the words that readers of the engine's log look for.
func misconfigured(c *cli.Context, err error) error {
	proxy.ReportMisconfiguration(c.App.ErrWriter, err)
	return pipeline.Usagef("%w", errReported)
}
