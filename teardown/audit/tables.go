package audit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// A table is a section of the report for people, in no format yet.
type table struct {
	title string
	// head is nil for a list of facts.
	head []string
	rows [][]cell
}

// A cell is quoted if its text comes from the artifacts.
type cell struct {
	text   string
	quoted bool
}

func said(format string, args ...any) cell { return cell{text: fmt.Sprintf(format, args...)} }
func quoted(text string) cell              { return cell{text: text, quoted: true} }
func number(n uint64) cell                 { return cell{text: strconv.FormatUint(n, 10)} }

func (t *table) add(cells ...cell) { t.rows = append(t.rows, cells) }

// tables returns the sections that have something to say, the most pressing first.
func (r Report) tables() []table {
	return slices.DeleteFunc([]table{r.summary(), r.capabilities(), r.reasons(), r.operations(), r.events()},
		func(t table) bool { return len(t.rows) == 0 })
}

func (r Report) summary() table {
	t := table{title: "Summary"}
	if l := r.Lifecycle; l != nil {
		t.add(said("Engine"), l.verdict())
		if !l.Healthy && l.State != "" {
			t.add(said("State"), quoted(l.state()))
		}
		for _, diagnostic := range l.Diagnostics {
			t.add(said("Diagnostic"), quoted(diagnostic))
		}
	}
	if r.SchemaVersion != "" {
		t.add(said("Requests"), said("%d: %d allowed, %d denied, %d failed", r.TotalRequests, r.AllowCount, r.DenyCount, r.ErrorCount))
		t.add(said("Sent to clients"), size(r.ResponseBytes))
	}
	if r.Latency.ObservedCount > 0 {
		t.add(said("Latency"), said("%.1f ms on average, %d ms at most", r.Latency.AverageMS, r.Latency.MaxMS))
	}
	t.addCounts("Upstream answers", r.UpstreamStatusClasses)
	t.addCounts("Credentials stripped", r.StrippedCredentials)
	for _, warning := range r.Warnings {
		t.add(said("Warning"), said("%s", warning))
	}
	return t
}

func (l *Lifecycle) verdict() cell {
	switch {
	case l.Healthy:
		return said("healthy before teardown")
	case l.State == "":
		return said("state unknown")
	case !l.Listening:
		return said("NOT healthy before teardown; no sign that it ever listened")
	}
	return said("NOT healthy before teardown")
}

func (l *Lifecycle) state() string {
	if l.ExitCode == nil || l.State == "running" && l.DockerError == "" {
		return l.State
	}
	return strings.TrimSuffix(fmt.Sprintf("%s, exit code %d: %s", l.State, *l.ExitCode, l.DockerError), ": ")
}

func (t *table) addCounts(label string, counts map[string]uint64) {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%s: %d", name, counts[name]))
	}
	if len(parts) > 0 {
		t.add(said("%s", label), quoted(defuse(strings.Join(parts, ", "))))
	}
}

func (r Report) capabilities() table {
	t := table{title: "Refused for want of a capability", head: []string{"requests", "enable with", "which reads"}}
	for _, missing := range r.MissingCapabilities {
		t.add(number(missing.Count), quoted("--capability "+string(missing.Capability)), said("%s", missing.Capability.Summary()))
	}
	return t
}

func (r Report) reasons() table {
	t := table{title: "Reasons", head: []string{"reason", "decision", "requests", ""}}
	for _, reason := range r.Reasons {
		t.add(quoted(reason.Reason), said("%s", reason.Decision), number(reason.Count), bar(reason.Count, r.Reasons[0].Count))
	}
	return t
}

func (r Report) operations() table {
	t := table{title: "Operations", head: []string{"operation", "allowed", "denied", "failed", "mean ms", "sent", ""}}
	for _, op := range r.Operations {
		mean := said("-")
		if op.Latency.ObservedCount > 0 {
			mean = said("%.1f", op.Latency.AverageMS)
		}
		t.add(quoted(cmp.Or(op.Operation, "(none matched)")), number(op.AllowCount), number(op.DenyCount), number(op.ErrorCount),
			mean, size(op.ResponseBytes), bar(op.RequestCount, r.Operations[0].RequestCount))
	}
	return t
}

func (r Report) events() table {
	t := table{title: "Latest refusals and errors", head: []string{"time", "method", "operation", "reason", "detail"}}
	for _, e := range r.RecentProblemEvents {
		t.add(quoted(e.Timestamp), quoted(e.Method), quoted(cmp.Or(e.Operation, "-")), quoted(e.Reason), quoted(e.Detail))
	}
	return t
}

func bar(n, largest uint64) cell {
	const width = 12
	return cell{text: strings.Repeat("█", max(1, int(width*n/largest)))}
}

func size(bytes uint64) cell {
	if bytes < 1<<10 {
		return said("%d B", bytes)
	}
	n, units := float64(bytes)/(1<<10), "KMGTPE"
	for ; n >= 1<<10; units = units[1:] {
		n /= 1 << 10
	}
	return said("%.1f %ciB", n, units[0])
}
