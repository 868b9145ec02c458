package main

import (
	"github.com/urfave/cli/v2"

	"ado-proxy/steps"
)

func statusCommand() *cli.Command {
	return &cli.Command{
		Name:  "status",
		Usage: "show the running job",
		Description: "Prints the containers and their addresses, the CA's fingerprint, the time left on the bearer,\n" +
			"the counts, the policy and the latest refusals. Exits 1 if the engine does not answer.",
		Flags: hostFlags(jsonFlag()),
		Action: func(c *cli.Context) error {
			host, err := newHost(c)
			if err != nil {
				return err
			}
			return failBesideJSON(c, host, steps.Status{Host: host, JSON: c.Bool("json")}.Run(c.Context))
		},
	}
}
