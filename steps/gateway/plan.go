package gateway

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"ado-proxy/material"
)

const defaultPort = 8080

var mount = regexp.MustCompile(`^/[^:]+:/[^:]+:(ro|rw)$`)

// Options are the operator's choices, and the step's surroundings.
type Options struct {
	// Container is the gateway's name, by which the agent reaches it.
	Container string
	// Port, unless zero, replaces the template's.
	Port      uint16
	UID, GID  int
	LookupEnv func(string) (string, bool)
	// SafeOutputs and AzureDevOps are nil unless asked for.
	SafeOutputs *SafeOutputs
	AzureDevOps *AzureDevOps
}

// Run is all that a template is completed with.
type Run struct {
	Options
	Key material.Secret
	// ChildLabels let teardown find the containers that the gateway starts.
	ChildLabels map[string]string
	// Network is the engine's.
	Network string
	// Engine is called only for a config that needs one.
	Engine func() (Engine, error)
}

// Plan is what the gateway is started with.
type Plan struct {
	// Config goes to its stdin.
	Config material.Secret
	Port   uint16
	// Env is what servers take from the gateway's environment. Hidden is all
	// that was taken from the step's.
	Env    map[string]string
	Hidden []string
	// Servers is sorted.
	Servers []string
}

// Plan completes and checks a template. Its errors quote no variable's value.
func (r Run) Plan(template []byte) (Plan, error) {
	c, err := parse(template)
	if err != nil {
		return Plan{}, err
	}
	vars := variables{Run: r, port: cmp.Or(r.Port, c.Gateway.Port, defaultPort), drawn: map[string]string{}, passed: map[string]string{}}
	if c, err = vars.fill(c); err != nil {
		return Plan{}, err
	}
	if err := r.addEntries(c.Servers); err != nil {
		return Plan{}, err
	}
	if len(c.Servers) == 0 {
		return Plan{}, errors.New("there is no server\nhint: list some under \"mcpServers\", or pass --azure-devops-mcp or --safeoutputs")
	}
	for _, name := range c.names() {
		s := c.Servers[name]
		if err = vars.passThrough(s); err == nil {
			c.Servers[name], err = r.confine(name, s)
		}
		if err != nil {
			return Plan{}, fmt.Errorf("server %q: %w", name, err)
		}
	}

	// The key is always ours: one written in a template is known to all who can read it.
	key := string(r.Key.Reveal())
	if c.Gateway.AgentID != "" {
		c.Gateway.AgentID, c.Gateway.APIKey = key, ""
	} else {
		c.Gateway.APIKey = key
	}
	// The gateway demands a domain, but makes no URL from it.
	c.Gateway.Port, c.Gateway.Domain = vars.port, cmp.Or(c.Gateway.Domain, "localhost")
	encoded, err := json.Marshal(c, json.Deterministic(true))
	if err != nil || placeholder.Match(encoded) {
		return Plan{}, errors.New("a path or name that was filled in is not UTF-8, or holds a ${NAME} that the gateway would expand; rename it")
	}
	return Plan{Config: material.NewSecret(encoded), Port: vars.port, Env: vars.passed, Hidden: slices.Collect(maps.Values(vars.drawn)), Servers: c.names()}, nil
}

// addEntries never replaces a template's entry, which could drop its list of allowed tools.
func (r Run) addEntries(servers map[string]server) error {
	ours := map[string]server{}
	if r.SafeOutputs != nil {
		ours[safeOutputsName] = r.safeOutputs(*r.SafeOutputs)
	}
	if r.AzureDevOps != nil {
		engine, err := r.Engine()
		if err != nil {
			return err
		}
		ours[azureDevOpsName] = r.azureDevOps(*r.AzureDevOps, engine)
	}
	for name := range servers {
		if _, clash := ours[strings.ToLower(name)]; clash {
			return fmt.Errorf("server %q is in the config and is also asked for by a flag\nhint: keep one of the two", name)
		}
	}
	for name, s := range ours {
		if i := slices.IndexFunc(s.Mounts, func(m string) bool { return !mount.MatchString(m) }); i >= 0 {
			return fmt.Errorf("server %q cannot mount %q; use paths with no colon", name, s.Mounts[i])
		}
		servers[name] = s
	}
	return nil
}

func (r Run) confine(name string, s server) (server, error) {
	if strings.EqualFold(name, safeOutputsName) {
		if err := r.checkHardened(s); err != nil {
			return s, err
		}
	}
	hosts, err := r.redirect(name, s)
	if err != nil || s.Container == "" {
		return s, err
	}
	s.Args = append(s.Args, hosts...)
	// Of two labels with one key the last wins.
	for _, key := range slices.Sorted(maps.Keys(r.ChildLabels)) {
		s.Args = append(s.Args, "--label", key+"="+r.ChildLabels[key])
	}
	return s, nil
}
