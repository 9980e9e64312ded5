package console

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/term"

	"github.com/tpipe-dev/tpipe/ingest/problem"
)

// Console sends results to standard output, and all else to standard error.
type Console struct {
	JSON, Quiet bool

	out, log io.Writer
	terminal bool // of the log
	color    bool
	mutex    sync.Mutex
	progress progress
}

// New returns the console of this process.
func New() *Console {
	terminal := term.IsTerminal(int(os.Stderr.Fd())) && os.Getenv("TERM") != "dumb"
	return &Console{out: os.Stdout, log: os.Stderr, terminal: terminal, color: terminal && os.Getenv("NO_COLOR") == ""}
}

// Logger returns a structured log on standard error.
func (c *Console) Logger(level slog.Level) *slog.Logger {
	if c.JSON {
		return slog.New(slog.NewJSONHandler(c.log, &slog.HandlerOptions{Level: level}))
	}
	return slog.New(slog.NewTextHandler(c.log, &slog.HandlerOptions{Level: level}))
}

// printable keeps users' text from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' {
			return '\ufffd'
		}
		return r
	}, text)
}

// Result prints what a command found: as text or, under --json, the value.
func (c *Console) Result(value any, text string) error {
	c.endProgress()
	if c.JSON {
		out := json.NewEncoder(c.out)
		out.SetEscapeHTML(false)
		return out.Encode(value)
	}
	if c.Quiet {
		return nil
	}
	_, err := io.WriteString(c.out, printable(text))
	return err
}

const yellow, red = "33", "31"

func (c *Console) say(color, prefix, text string) {
	if c.color {
		prefix = "\x1b[1;" + color + "m" + prefix + "\x1b[0m"
	}
	fmt.Fprintln(c.log, prefix, printable(text))
}

// Warn prints warnings.
func (c *Console) Warn(warnings ...problem.Warning) {
	c.endProgress()
	for _, w := range warnings {
		switch {
		case c.Quiet:
		case c.JSON:
			c.Logger(slog.LevelInfo).Warn(w.Message, "code", w.Code)
		default:
			c.say(yellow, "warning:", fmt.Sprintf("%s [%s]", w.Message, w.Code))
		}
	}
}

func (c *Console) fail(err error) {
	c.endProgress()
	if err != nil && !errors.Is(err, ErrUnmet) {
		c.complain(err, ExitCode(err))
	}
}

func (c *Console) complain(err error, code int) {
	if !c.JSON {
		c.say(red, "error:", err.Error())
		return
	}
	message, hint, _ := strings.Cut(err.Error(), "\n  hint: ")
	c.Logger(slog.LevelInfo).Error(message, "hint", hint, "exit_code", code)
}
