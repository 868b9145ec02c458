package audit

import (
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"ado-proxy/proxy/decision"
)

const maxDiagnostics = 20

var (
	stateLine = regexp.MustCompile(`^state=(?:missing before teardown|(\w+) exit=(-?\d{1,9}) error=(.*))$`)
	faultLine = regexp.MustCompile(`^(configuration error:|cannot establish the interception identity:|` +
		`decision log disabled:|decision log write failed:|maximum lifetime reached)`)
)

// history gathers the engine's story from its state and its log.
type history struct {
	Lifecycle
	// An outage fails many renewals. They share one diagnostic, so that they
	// cannot crowd out another fault.
	renewalFailures    int
	lastRenewalFailure string
	renewalFailing     bool
}

func (h *history) readState(r io.Reader) (warning string, err error) {
	for line, err := range decision.Lines(r) {
		if err != nil {
			return "", err
		}
		switch match := stateLine.FindStringSubmatch(string(line.Text)); {
		case match == nil:
			return "is not in the form that teardown writes", nil
		case match[1] == "":
			h.State = "missing"
		default:
			code, _ := strconv.Atoi(match[2]) // the pattern bounds it
			h.State, h.ExitCode, h.DockerError = defuse(match[1]), &code, defuse(match[3])
		}
		return "", nil
	}
	return "is empty", nil
}

func (h *history) readLog(r io.Reader) (warning string, err error) {
	for line, err := range decision.Lines(r) {
		if err != nil {
			return "", err
		}
		message, ours := strings.CutPrefix(string(line.Text), decision.LifecyclePrefix)
		switch {
		case !ours:
		case strings.HasPrefix(message, "listening on "):
			h.Listening = true
		case strings.HasPrefix(message, "bearer renewed"):
			h.renewalFailing = false
		case strings.HasPrefix(message, "renewal failed:"):
			h.renewalFailures++
			h.lastRenewalFailure, h.renewalFailing = message, true
		case len(h.Diagnostics) < maxDiagnostics && faultLine.MatchString(message):
			h.Diagnostics = append(h.Diagnostics, defuse(message))
		}
	}
	return "", nil
}

// lifecycle returns nil if the artifacts said nothing of the engine. Failed
// renewals that a later one made good leave it healthy.
func (h *history) lifecycle() *Lifecycle {
	l := h.Lifecycle
	l.Healthy = l.Listening && l.State == "running" && l.DockerError == "" && len(l.Diagnostics) == 0 && !h.renewalFailing
	l.Diagnostics = append([]string{}, l.Diagnostics...)
	if h.renewalFailures > 0 {
		outcome := "renewed since"
		if h.renewalFailing {
			outcome = "not renewed since"
		}
		l.Diagnostics = append(l.Diagnostics,
			fmt.Sprintf("%s (failures: %d; %s)", defuse(h.lastRenewalFailure), h.renewalFailures, outcome))
	}
	if l.State == "" && !l.Listening && len(l.Diagnostics) == 0 {
		return nil
	}
	return &l
}
