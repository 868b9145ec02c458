package teardown

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"path/filepath"

	"ado-proxy/proxy/decision"
	"ado-proxy/teardown/audit"
	"ado-proxy/topology"
	"ado-proxy/topology/folder"
)

// The artifacts, beside the three that the audit reads.
const (
	renewerLog  = "renewer.log"
	gatewayLog  = "gateway.log"
	summaryFile = "ado-proxy-audit.md"
)

// maxLogLines is far more than the lifecycle lines of the longest run.
const maxLogLines = 100_000

// evidence writes each artifact once in a run, so a repeated teardown adds
// only what is missing. The zero value saves nothing.
type evidence struct {
	logs folder.Folder
	open bool
}

// openEvidence records the engine's state as it was found.
func openEvidence(logs folder.Folder, stateDir string, engine topology.Container) (evidence, error) {
	marker := filepath.Join(stateDir, engine.Name+uncollected)
	if exists(marker) || (engine.Exists() && !engine.Ours) {
		for _, name := range []string{audit.StateFile, audit.LogFile, renewerLog, gatewayLog, summaryFile, decision.FileName} {
			if err := folder.Remove(logs.Path(name)); err != nil {
				return evidence{}, err
			}
		}
		if err := folder.Remove(marker); err != nil {
			return evidence{}, err
		}
	}
	state := "state=missing before teardown"
	if engine.Exists() {
		state = engine.StateLine()
	}
	e := evidence{logs: logs, open: true}
	return e, e.save(audit.StateFile, []byte(state+"\n"))
}

func (e evidence) wants(name string) bool { return e.open && !e.logs.Has(name) }

func (e evidence) save(name string, data []byte) error {
	if !e.wants(name) {
		return nil
	}
	return e.logs.Write(name, 0o644, data)
}

func (e evidence) saveLog(ctx context.Context, d *topology.Docker, c topology.Container, name string) error {
	if !c.Exists() {
		return nil
	}
	log, err := d.Logs(ctx, c, maxLogLines)
	if err != nil {
		return err
	}
	return e.save(name, log)
}

func (e evidence) saveDecisions(ctx context.Context, d *topology.Docker, engine topology.Container) error {
	if !e.wants(decision.FileName) {
		return nil
	}
	return d.CopyDecisions(ctx, engine, func(log io.Reader) error { return e.logs.Copy(decision.FileName, 0o644, log) })
}

func (e evidence) summarize() (Outcome, error) {
	if !e.open {
		return Outcome{}, nil
	}
	report, err := audit.Read(e.logs.Path("."))
	var page bytes.Buffer
	if err == nil {
		err = report.Markdown(&page)
	}
	if err == nil {
		err = e.logs.Write(summaryFile, 0o644, page.Bytes())
	}
	if err != nil {
		return Outcome{}, fmt.Errorf("write the audit: %w", err)
	}
	counts := fmt.Sprintf("%d allowed, %d denied, %d failed", report.AllowCount, report.DenyCount, report.ErrorCount)
	return Outcome{Summary: e.logs.Path(summaryFile), Counts: counts}, nil
}
