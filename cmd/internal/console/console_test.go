package console

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/urfave/cli/v2"

	"github.com/tpipe-dev/tpipe/ingest/problem"
)

func TestALabelCannotSteerTheTerminal(t *testing.T) {
	var out bytes.Buffer
	c := &Console{out: &out, log: &out}
	c.Warn(problem.Warn(problem.EmptyLabel, "%s", "\x1b[2Ja\rb"))
	c.fail(errors.New("\x1b]0;title\a"))
	if err := c.Result(nil, "\u009b2J\n"); err != nil || strings.ContainsAny(out.String(), "\x1b\r\a\u009b") {
		t.Errorf("%v: %q", err, out.String())
	}
}

func TestAnErrorInJSONHasItsHintAndCode(t *testing.T) {
	var log bytes.Buffer
	(&Console{log: &log, JSON: true}).fail(fmt.Errorf("%w", problem.BadData("no rows").WithHint("add some")))
	var got struct {
		Msg, Hint string
		Code      int `json:"exit_code"`
	}
	if err := json.Unmarshal(log.Bytes(), &got); err != nil || got.Msg != "no rows" || got.Hint != "add some" || got.Code != 3 {
		t.Errorf("%v: %s", err, log.String())
	}
}

func TestFlagsMayStandAnywhere(t *testing.T) {
	app := &cli.App{Commands: []*cli.Command{{Name: "run", Flags: []cli.Flag{SetFlag(), ForceFlag()}}}}
	for typed, want := range map[string]string{
		"tpipe run p.yaml --set a=1 --force": "tpipe run --set a=1 --force -- p.yaml",
		"tpipe --force run p.yaml":           "tpipe run --force -- p.yaml",
		"tpipe run --force -- -odd.yaml":     "tpipe run --force -- -odd.yaml",
	} {
		if got := strings.Join(flagsFirst(app, strings.Fields(typed)), " "); got != want {
			t.Errorf("%s became %s", typed, got)
		}
	}
}
