package main

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"ado-proxy/steps"
	"ado-proxy/topology"
)

func preflightCommand() *cli.Command {
	return &cli.Command{
		Name:  "preflight",
		Usage: "check the boundary, just before the agent runs",
		Description: "Checks that each peer runs; the engine, and any renewer, answers; the network is internal;\n" +
			"the CA file is readable, protected and the engine's own; no key is on disk; the bearer has\n" +
			"time left; and, in a pipeline, the agent cannot overwrite this binary.\n" +
			"Reports all failures together, and changes nothing.",
		Flags: hostFlags(
			&cli.StringSliceFlag{Name: "peer", EnvVars: []string{"ADO_PROXY_PEERS"}, Value: cli.NewStringSlice(topology.DefaultGateway),
				Usage: "`NAME` of a container that must be running; for none but the engine, name the engine"},
			&cli.DurationFlag{Name: "min-validity", EnvVars: []string{"ADO_PROXY_MIN_VALIDITY"}, Value: 5 * time.Minute,
				Usage: "`TIME` that must be left on a bearer that is not being renewed"},
			jsonFlag(),
		),
		Action: func(c *cli.Context) error {
			host, err := newHost(c)
			if err != nil {
				return err
			}
			step := steps.Preflight{Host: host, Peers: list(c, "peer"), MinValidity: c.Duration("min-validity"), JSON: c.Bool("json")}
			if host.Console.InPipeline {
				if step.Binaries, err = ownPaths(); err != nil {
					return err
				}
			}
			return failBesideJSON(c, host, step.Run(c.Context))
		},
	}
}

// ownPaths returns the binary's file, and the path that it was run by, which
// may be a link that the agent could point elsewhere.
func ownPaths() ([]string, error) {
	file, err := os.Executable()
	if strings.Contains(os.Args[0], "/") {
		return []string{file, os.Args[0]}, err
	}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if _, missing := os.Stat(filepath.Join(dir, os.Args[0])); missing == nil {
			return []string{file, filepath.Join(dir, os.Args[0])}, err
		}
	}
	return []string{file}, err
}
