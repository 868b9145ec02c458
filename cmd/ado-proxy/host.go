package main

import (
	"cmp"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/urfave/cli/v2"

	"ado-proxy/steps"
	"ado-proxy/steps/pipeline"
	"ado-proxy/topology"
)

const hostCategory = "Job (give every step the same values):"

// hostFlags are shared by every step of a job.
func hostFlags(more ...cli.Flag) []cli.Flag {
	return append([]cli.Flag{
		&cli.StringFlag{Name: "state-dir", EnvVars: []string{"ADO_PROXY_STATE_DIR"}, Category: hostCategory, Value: defaultStateDir(),
			Usage: "private `DIR` for the policy and waiting keys", DefaultText: "$AGENT_TEMPDIRECTORY/ado-proxy, else ~/.ado-proxy"},
		&cli.StringFlag{Name: "public-dir", EnvVars: []string{"ADO_PROXY_PUBLIC_DIR"}, Category: hostCategory, Value: "/tmp/ado-aw-lib",
			Usage: "`DIR` for the CA and the az wrapper"},
		&cli.StringFlag{Name: "logs-dir", EnvVars: []string{"ADO_PROXY_LOGS_DIR"}, Category: hostCategory,
			Usage: "`DIR` for the artifacts of teardown or a failed start", DefaultText: "$AGENT_TEMPDIRECTORY/staging/logs/ado-proxy, else logs in the state folder"},
		&cli.StringSliceFlag{Name: "agent-writable", EnvVars: []string{"ADO_PROXY_AGENT_WRITABLE"}, Category: hostCategory,
			Usage: "`DIR` that the agent can write, so that state and logs may not go there", DefaultText: "/tmp and $BUILD_SOURCESDIRECTORY"},
		&cli.StringFlag{Name: "container", EnvVars: []string{"ADO_PROXY_CONTAINER"}, Category: hostCategory, Value: topology.DefaultContainer,
			Usage: "the engine's container `NAME`"},
		&cli.StringFlag{Name: "network", EnvVars: []string{"ADO_PROXY_NETWORK"}, Category: hostCategory, Value: topology.DefaultNetwork,
			Usage: "the internal network's `NAME`"},
		&cli.DurationFlag{Name: "docker-timeout", EnvVars: []string{"ADO_PROXY_DOCKER_TIMEOUT"}, Category: hostCategory, Value: topology.DefaultTimeout,
			Usage: "`TIME` allowed for each call to the daemon at DOCKER_HOST"},
	}, more...)
}

func forceFlag() cli.Flag {
	return &cli.BoolFlag{Name: "force", EnvVars: []string{"ADO_PROXY_FORCE"}, DisableDefaultText: true,
		Usage: "also replace or remove a same-named container that another owner is running"}
}

func jsonFlag() cli.Flag {
	return &cli.BoolFlag{Name: "json", Usage: "print JSON", DisableDefaultText: true}
}

// failBesideJSON keeps a failure's logging command off a stdout that holds JSON.
func failBesideJSON(c *cli.Context, host steps.Host, err error) error {
	if err == nil || !c.Bool("json") {
		return err
	}
	pipeline.NewConsole(os.Stderr, os.Stderr, host.Console.InPipeline).Fail(err)
	return errReported
}

func newHost(c *cli.Context) (steps.Host, error) {
	// A step whose pipes have closed must still shred and roll back.
	signal.Ignore(syscall.SIGPIPE)
	if err := checkExpanded(c); err != nil {
		return steps.Host{}, err
	}
	for _, flag := range []string{"container", "network"} {
		if err := topology.CheckName(c.String(flag)); err != nil {
			return steps.Host{}, pipeline.Usagef("--%s: %w", flag, err)
		}
	}
	if c.String("state-dir") == "" || c.String("public-dir") == "" {
		return steps.Host{}, pipeline.Usagef("no state or public folder\nhint: set HOME, or pass --state-dir and --public-dir")
	}
	if c.Duration("docker-timeout") <= 0 {
		return steps.Host{}, pipeline.Usagef("--docker-timeout must be above 0")
	}
	h := steps.Host{
		Job: topology.Job{
			Container: c.String("container"), Network: c.String("network"),
			Force: c.Bool("force"), Timeout: c.Duration("docker-timeout"),
		},
		StateDir:      c.String("state-dir"),
		PublicDir:     c.String("public-dir"),
		LogsDir:       cmp.Or(c.String("logs-dir"), inAgentTemp("staging/logs/ado-proxy"), filepath.Join(c.String("state-dir"), "logs")),
		AgentWritable: list(c, "agent-writable"),
		Console:       newConsole(),
	}
	if len(h.AgentWritable) == 0 {
		h.AgentWritable = withoutEmpty([]string{"/tmp", os.Getenv("BUILD_SOURCESDIRECTORY")})
	}
	for _, dir := range []*string{&h.StateDir, &h.PublicDir, &h.LogsDir} {
		var err error
		if *dir, err = filepath.Abs(*dir); err != nil {
			return steps.Host{}, err
		}
	}
	if h.StateDir == h.PublicDir {
		return steps.Host{}, pipeline.Usagef("--state-dir is private, so it cannot be --public-dir too")
	}
	return h, nil
}

func defaultStateDir() string {
	dir := inAgentTemp("ado-proxy")
	if home, err := os.UserHomeDir(); dir == "" && err == nil {
		return filepath.Join(home, ".ado-proxy")
	}
	return dir
}

// inAgentTemp returns nothing outside a pipeline.
func inAgentTemp(name string) string {
	if temp := os.Getenv("AGENT_TEMPDIRECTORY"); temp != "" {
		return filepath.Join(temp, name)
	}
	return ""
}

// checkExpanded refuses any flag whose value is an undefined pipeline variable.
func checkExpanded(c *cli.Context) error {
	for _, flag := range c.Command.Flags {
		var values []string
		switch f := flag.(type) {
		case *cli.StringFlag:
			values = []string{c.String(f.Name)}
		case *cli.StringSliceFlag:
			values = c.StringSlice(f.Name)
		}
		for _, value := range values {
			if err := pipeline.CheckExpanded("--"+flag.Names()[0], value); err != nil {
				return err
			}
		}
	}
	return nil
}

// list returns a repeatable flag's values, which commas may also separate.
func list(c *cli.Context, flag string) []string { return withoutEmpty(c.StringSlice(flag)) }

func withoutEmpty(values []string) []string {
	return slices.DeleteFunc(values, func(value string) bool { return strings.TrimSpace(value) == "" })
}
