package main

import (
	"errors"
	"io"

	"github.com/urfave/cli/v2"
)

// bashCompletion asks the binary for the commands, or for a command's flags.
// It passes on no other word, so completing a line can never run it.
const bashCompletion = `_ado_proxy() {
  local word=${COMP_WORDS[COMP_CWORD]} choices=
  if ((COMP_CWORD == 1)); then
    choices=$("${COMP_WORDS[0]}" --generate-bash-completion 2>/dev/null)
  elif [[ $word == -* ]]; then
    choices=$("${COMP_WORDS[0]}" "${COMP_WORDS[1]}" - --generate-bash-completion 2>/dev/null)
  fi
  COMPREPLY=($(compgen -W "$choices" -- "$word"))
}
complete -o default -F _ado_proxy ado-proxy
`

func completionCommand() *cli.Command {
	return &cli.Command{
		Name:        "completion",
		Usage:       "print a shell completion script",
		ArgsUsage:   "bash|zsh|fish",
		Description: "For this shell session: source <(ado-proxy completion bash)",
		Action: func(c *cli.Context) (err error) {
			var script string
			switch c.Args().First() {
			case "bash":
				script = bashCompletion
			case "zsh":
				script = "autoload -U +X bashcompinit && bashcompinit\n" + bashCompletion
			case "fish":
				script, err = c.App.ToFishCompletion()
			default:
				err = wrongUsage(c, errors.New("name a shell: bash, zsh or fish"), true)
			}
			if err == nil {
				_, err = io.WriteString(c.App.Writer, script)
			}
			return err
		},
	}
}
