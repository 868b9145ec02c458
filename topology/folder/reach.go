package folder

import (
	"fmt"
	"path/filepath"
)

// AgentWritable lists the folders that the agent can write.
type AgentWritable []string

// Refuse fails if the agent could change what is at path, either where the
// path leads or at a link on the way. What names the thing in the error.
func (dirs AgentWritable) Refuse(what, path, hint string) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	for _, dir := range dirs {
		for step := path; step != filepath.Dir(step); step = filepath.Dir(step) {
			if inside(Resolve(dir), Resolve(step)) {
				return fmt.Errorf("%s %s is inside %s, which the agent can write\nhint: %s", what, path, dir, hint)
			}
		}
	}
	return nil
}

func inside(dir, path string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}

// Resolve returns the absolute path with no links, as far as it exists.
func Resolve(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(Resolve(parent), filepath.Base(path))
	}
	return path
}
