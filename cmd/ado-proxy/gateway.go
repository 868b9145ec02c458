package main

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"time"

	"github.com/urfave/cli/v2"

	"ado-proxy/steps"
	"ado-proxy/steps/gateway"
	"ado-proxy/steps/pipeline"
	"ado-proxy/topology"
)

func gatewayCommand() *cli.Command {
	const mcp, outputs = "The azure-devops server:", "The safeoutputs server:"
	return &cli.Command{
		Name:  "gateway",
		Usage: "launch the MCP Gateway and write the agent's mcp-config.json",
		Description: "Fills in the config, refuses any Azure DevOps client that could go round the engine, starts the\n" +
			"gateway with its port on loopback, and waits until every server runs. In a pipeline the key\n" +
			"becomes the secret variable MCP_GATEWAY_API_KEY. Run it after start; teardown ends it.\n" +
			"Pull the images first.",
		Flags: hostFlags(
			&cli.StringFlag{Name: "config", EnvVars: []string{"ADO_PROXY_GATEWAY_CONFIG"}, TakesFile: true,
				Usage: "the gateway's JSON config `FILE`, such as ado-aw's template"},
			&cli.StringFlag{Name: "name", EnvVars: []string{"ADO_PROXY_GATEWAY_NAME"}, Value: topology.DefaultGateway,
				Usage: "the gateway's container `NAME`"},
			&cli.StringFlag{Name: "image", EnvVars: []string{"ADO_PROXY_GATEWAY_IMAGE"}, Value: "ghcr.io/github/gh-aw-mcpg:v0.4.1",
				Usage: "the gateway's `IMAGE`"},
			&cli.UintFlag{Name: "port", EnvVars: []string{"ADO_PROXY_GATEWAY_PORT"}, DefaultText: "the config's, else 8080",
				Usage: "its `PORT`, for the agent and on 127.0.0.1"},
			&cli.StringFlag{Name: "docker-socket", EnvVars: []string{"ADO_PROXY_DOCKER_SOCKET"}, DefaultText: "from $DOCKER_HOST, else /var/run/docker.sock",
				Usage: "the `PATH` of the daemon's socket, as the daemon sees it"},
			&cli.StringFlag{Name: "tools-dir", EnvVars: []string{"ADO_PROXY_TOOLS_DIR"}, Value: "/tmp/awf-tools",
				Usage: "`DIR` for mcp-config.json, and for safeoutputs' staging folder"},
			&cli.DurationFlag{Name: "timeout", EnvVars: []string{"ADO_PROXY_GATEWAY_TIMEOUT"}, Value: 2 * time.Minute,
				Usage: "`TIME` allowed for all the servers to start"},
			forceFlag(),

			&cli.StringFlag{Name: "azure-devops-mcp", EnvVars: []string{"ADO_PROXY_MCP_MODULES"}, Category: mcp, TakesFile: true,
				Usage: "add it, from the node_modules `DIR` that holds @azure-devops/mcp"},
			&cli.StringFlag{Name: "azure-devops-image", EnvVars: []string{"ADO_PROXY_MCP_IMAGE"}, Category: mcp, Value: "node:20-slim",
				Usage: "an `IMAGE` with node"},
			&cli.StringSliceFlag{Name: "toolset", EnvVars: []string{"ADO_PROXY_MCP_TOOLSETS"}, Category: mcp, DefaultText: "all",
				Usage: "offer only the toolset `NAME`, such as core or repositories"},

			&cli.StringFlag{Name: "safeoutputs", EnvVars: []string{"ADO_PROXY_SAFEOUTPUTS"}, Category: outputs, TakesFile: true,
				Usage: "add it, from the ado-aw binary in `FILE`"},
			&cli.StringFlag{Name: "safeoutputs-image", EnvVars: []string{"ADO_PROXY_SAFEOUTPUTS_IMAGE"}, Category: outputs,
				Value: "ghcr.io/github/gh-aw-firewall/agent:0.27.32", Usage: "an `IMAGE` that can run it"},
			&cli.StringSliceFlag{Name: "safeoutputs-tool", EnvVars: []string{"ADO_PROXY_SAFEOUTPUTS_TOOLS"}, Category: outputs, DefaultText: "all",
				Usage: "offer only the tool `NAME`"},
			&cli.StringFlag{Name: "work-dir", EnvVars: []string{"ADO_PROXY_WORK_DIR", "BUILD_SOURCESDIRECTORY"}, Category: outputs,
				Usage: "the agent's working `DIR`, which it may write"},
		),
		Action: runGateway,
	}
}

func runGateway(c *cli.Context) error {
	host, err := newHost(c)
	if err != nil {
		return err
	}
	name := c.String("name")
	if err := topology.CheckName(name); err != nil {
		return pipeline.Usagef("--name: %w", err)
	}
	switch {
	case name == host.Job.Container || name == host.Job.RenewerName():
		return pipeline.Usagef("--name %s would replace the engine or its renewer; choose another", name)
	case c.Uint("port") > math.MaxUint16 || c.Duration("timeout") <= 0:
		return pipeline.Usagef("--port must be at most %d, and --timeout above 0", math.MaxUint16)
	case cmp.Or(c.String("config"), c.String("azure-devops-mcp"), c.String("safeoutputs")) == "":
		return pipeline.Usagef("no server to run\nhint: pass --config, --azure-devops-mcp or --safeoutputs")
	}
	step := steps.Gateway{
		Host: host, ConfigFile: c.String("config"), Image: c.String("image"), Socket: c.String("docker-socket"), Timeout: c.Duration("timeout"),
		Options: gateway.Options{Container: name, Port: uint16(c.Uint("port")), UID: os.Getuid(), GID: os.Getgid(), LookupEnv: os.LookupEnv},
	}
	if step.ToolsDir, err = filepath.Abs(c.String("tools-dir")); err != nil {
		return err
	}
	if c.String("azure-devops-mcp") != "" {
		a := gateway.AzureDevOps{Image: c.String("azure-devops-image"), CAFile: host.Clients().CAFile(), Toolsets: list(c, "toolset")}
		if a.Modules, err = mountSource(c, "azure-devops-mcp", gateway.MCPScript); err != nil {
			return err
		}
		step.Options.AzureDevOps = &a
	}
	if c.String("safeoutputs") != "" {
		o := gateway.SafeOutputs{Image: c.String("safeoutputs-image"), OutputDir: filepath.Join(step.ToolsDir, "staging"), Tools: list(c, "safeoutputs-tool")}
		if o.Binary, err = mountSource(c, "safeoutputs", ""); err != nil {
			return err
		}
		if o.WorkDir, err = mountSource(c, "work-dir", ""); err != nil {
			return err
		}
		step.Options.SafeOutputs = &o
	}
	return step.Run(c.Context)
}

// mountSource returns a flag's path, made absolute, once it is seen to hold a
// file or, for none, to exist. Docker would mount a missing one as an empty folder.
func mountSource(c *cli.Context, flag, holds string) (string, error) {
	if c.String(flag) == "" {
		return "", pipeline.Usagef("--%s is needed", flag)
	}
	if _, err := os.Stat(filepath.Join(c.String(flag), holds)); err != nil {
		return "", fmt.Errorf("--%s: %w\nhint: put it in place in an earlier step", flag, err)
	}
	return filepath.Abs(c.String(flag))
}
