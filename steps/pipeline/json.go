package pipeline

import (
	"encoding/json"
	"io"
)

// WriteJSON prints a command's result for scripts.
func WriteJSON[T any](out io.Writer, document T) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(document)
}
