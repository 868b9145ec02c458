package main

import (
	"github.com/urfave/cli/v2"

	"ado-proxy/proxy/catalog"
	"ado-proxy/steps/reference"
)

func catalogCommand() *cli.Command {
	return &cli.Command{
		Name:  "catalog",
		Usage: "list the reads that the engine serves",
		Flags: []cli.Flag{
			jsonFlag(),
			&cli.BoolFlag{Name: "markdown", Usage: "print the reference page", DisableDefaultText: true},
			&cli.BoolFlag{Name: "v1", Usage: "list what an ado-aw policy gets", DisableDefaultText: true},
		},
		Action: func(c *cli.Context) error {
			version, write := catalog.V2, reference.Text
			if c.Bool("v1") {
				version = catalog.V1
			}
			if c.Bool("json") {
				write = reference.JSON
			} else if c.Bool("markdown") {
				write = reference.Markdown
			}
			_, err := c.App.Writer.Write(write(catalog.For(version)))
			return err
		},
	}
}
