package steps

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"ado-proxy/proxy/policy"
	"ado-proxy/steps/clients"
)

// appendPrompt adds the policy's section to the agent's prompt, unless it is
// there already, as it is when a step is retried.
func (h Host) appendPrompt(path string, doc policy.Document) error {
	if path == "" {
		return nil
	}
	if err := appendOnce(path, clients.Prompt(doc, h.Clients())); err != nil {
		return fmt.Errorf("append to the prompt: %w\nhint: --prompt-file must name a regular file, not a link", err)
	}
	h.Console.Done("described the policy in %s", path)
	return nil
}

func appendOnce(path, section string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	// The prompt is usually in /tmp, where an earlier agent could leave a link.
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND|syscall.O_NOFOLLOW, 0o644)
	if err != nil {
		return err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return cmp.Or(err, fmt.Errorf("%s is not a regular file", path))
	}
	prompt, err := io.ReadAll(file)
	switch text := string(prompt); {
	case err != nil || strings.Contains(text, section):
		return err
	case strings.ContainsRune(text, 0):
		return fmt.Errorf("%s is not UTF-8 text; save it as UTF-8", path)
	case text != "":
		section = "\n" + section
	}
	_, err = file.WriteString(section)
	return cmp.Or(err, file.Close())
}
