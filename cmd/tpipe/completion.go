package main

import (
	"github.com/urfave/cli/v2"

	"github.com/tpipe-dev/tpipe/cmd/internal/console"
)

// bashCompletion asks tpipe for commands and flags, and leaves file names to the shell.
const bashCompletion = `_tpipe() {
  local word=${COMP_WORDS[COMP_CWORD]} choices=
  if [[ $word == -* && $COMP_CWORD -gt 1 ]]; then
    choices=$(SHELL=bash tpipe "${COMP_WORDS[1]}" - --generate-bash-completion 2>/dev/null)
  elif [[ $COMP_CWORD -eq 1 ]]; then
    choices="$(SHELL=bash tpipe --generate-bash-completion 2>/dev/null) --help --version"
  fi
  COMPREPLY=($(compgen -W "$choices" -- "$word"))
}
complete -o default -F _tpipe tpipe
`

func completionCommand(out *console.Console) *cli.Command {
	return &cli.Command{
		Name:      "completion",
		Usage:     "print a completion script for bash, zsh or fish",
		ArgsUsage: "SHELL",
		Description: `Add the line for your shell to its start-up file:

  source <(tpipe completion bash)
  source <(tpipe completion zsh)
  tpipe completion fish | source`,
		Action: func(c *cli.Context) error {
			switch c.Args().First() {
			case "bash":
				return out.Result(nil, bashCompletion)
			case "zsh":
				return out.Result(nil, "autoload -U +X bashcompinit && bashcompinit\n"+bashCompletion)
			case "fish":
				script, err := c.App.ToFishCompletion()
				if err != nil {
					return err
				}
				return out.Result(nil, script)
			}
			return console.Usage(c, "name a shell: bash, zsh or fish")
		},
	}
}
