// Package console is what tpipe's commands share: flags, signals, progress, summaries and exit codes.
package console

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/limit"
	"github.com/tpipe-dev/tpipe/pipelines"
)

// ErrUnmet ends a command whose results are written, but do not meet a requirement. The summary has said which.
var ErrUnmet = errors.New("a requirement is not met")

// interrupt is the signal that ended a command.
type interrupt struct{ syscall.Signal }

func (interrupt) Error() string { return "interrupted; any earlier results are unchanged" }

// Interrupted returns the error of a command that was cancelled from elsewhere.
func Interrupted() error { return interrupt{syscall.SIGINT} }

// ExitCode returns the code for the error that a command ended with.
func ExitCode(err error) int {
	if stop, ok := errors.AsType[interrupt](err); ok {
		return 128 + int(stop.Signal)
	}
	switch {
	case err == nil:
		return 0
	case errors.Is(err, ErrUnmet):
		return 4
	}
	return map[problem.Kind]int{problem.System: 1, problem.Pipeline: 2, problem.Data: 3, problem.Busy: 5}[problem.KindOf(err)]
}

// Main runs an app and returns its exit code. After a signal, the app has some time to end by itself.
func Main(app *cli.App, c *Console, grace time.Duration) int {
	limit.Collect(limit.Memory())
	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	signals, done := make(chan os.Signal, 1), make(chan error, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	app.Version = pipelines.Version()
	app.EnableBashCompletion = true
	app.DisableSliceFlagSeparator = true
	app.ExitErrHandler = func(*cli.Context, error) {}
	app.OnUsageError = usageError
	app.Action = unknownCommand
	explainUsage(app.Commands)
	go func() { done <- app.RunContext(ctx, flagsFirst(app, os.Args)) }()
	var err error
	select {
	case err = <-done:
	case s := <-signals:
		cancel(interrupt{s.(syscall.Signal)})
		select {
		case err = <-done:
		case <-time.After(grace): // a commit survives being cut anywhere
			err = context.Canceled
		}
		if err != nil && !errors.Is(err, ErrUnmet) {
			err = context.Cause(ctx)
		}
	}
	if _, unknownTopic := errors.AsType[cli.ExitCoder](err); unknownTopic {
		err = problem.BadSetting("", "%v", err)
	}
	c.fail(err)
	return ExitCode(err)
}

func explainUsage(commands []*cli.Command) {
	for _, command := range commands {
		command.OnUsageError = usageError
		command.HideHelpCommand = true
		explainUsage(command.Subcommands)
	}
}

func usageError(c *cli.Context, err error, _ bool) error { return Usage(c, "%v", err) }

// Usage reports a bad command line.
func Usage(c *cli.Context, format string, args ...any) error {
	return problem.BadSetting("", format, args...).WithHint("see %s --help", c.Command.HelpName)
}

func unknownCommand(c *cli.Context) error {
	if !c.Args().Present() {
		return errors.Join(cli.ShowAppHelp(c), problem.BadSetting("", "no command was given"))
	}
	var names []string
	for _, command := range c.App.VisibleCommands() {
		names = append(names, command.Name)
	}
	word := c.Args().First()
	if strings.HasSuffix(word, ".yaml") || strings.HasSuffix(word, ".yml") {
		return Usage(c, "%q is not a command; did you mean %s run %s?", word, c.App.Name, word)
	}
	return Usage(c, "%q is not a command; did you mean %q?", word, problem.Nearest(word, names))
}

// flagsFirst moves a command's flags before its arguments, where the library stops looking for them.
func flagsFirst(app *cli.App, args []string) []string {
	at := slices.IndexFunc(args[1:], func(arg string) bool { return app.Command(arg) != nil }) + 1
	if at == 0 || slices.Contains([]string{"help", "h"}, args[1]) || args[len(args)-1] == "--generate-bash-completion" {
		return args
	}
	command, words := app.Command(args[at]), slices.Concat(args[1:at], args[at+1:])
	var flags, rest []string
	for i := 0; i < len(words); i++ {
		word := words[i]
		if word == "--" {
			rest = append(rest, words[i+1:]...)
			break
		}
		if len(word) < 2 || word[0] != '-' {
			rest = append(rest, word)
			continue
		}
		flags = append(flags, word)
		if takesValue(command, strings.TrimLeft(word, "-")) {
			i++
			if i == len(words) {
				return slices.Concat(args[:1], args[at:at+1], flags) // the library says that the value is missing
			}
			flags = append(flags, words[i])
		}
	}
	return slices.Concat(args[:1], args[at:at+1], flags, []string{"--"}, rest)
}

func takesValue(command *cli.Command, name string) bool {
	return slices.ContainsFunc(command.Flags, func(f cli.Flag) bool {
		documented, ok := f.(cli.DocGenerationFlag)
		return ok && documented.TakesValue() && slices.Contains(f.Names(), name)
	})
}
