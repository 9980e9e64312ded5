package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"time"

	"github.com/urfave/cli/v2"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"github.com/tpipe-dev/tpipe/cmd/internal/console"
	"github.com/tpipe-dev/tpipe/ingest/problem"
)

// defaultLate is how late a run may still start after an outage. Temporal's own default would replay a year of them.
const defaultLate = time.Minute

// leastLate is Temporal's limit.
const leastLate = 10 * time.Second

func scheduleCommand(out *console.Console) *cli.Command {
	return &cli.Command{
		Name:      "schedule",
		Usage:     "run a pipeline at set times; list or remove such schedules",
		ArgsUsage: "PIPELINE | list | remove ID",
		Description: `Each run reads the pipeline file anew. A run is left out if the last has not ended, or if the server or
the workers were away for longer than --late. Scheduling a pipeline again replaces its schedule.

Examples:

  tpipe-temporal schedule nightly.yaml --cron '15 2 * * *' --time-zone Europe/Paris
  tpipe-temporal schedule list
  tpipe-temporal schedule remove tpipe-3f2a9c01b7de`,
		Flags: slices.Concat([]cli.Flag{
			&cli.StringFlag{Name: "cron", Usage: "when to run, as a cron `LINE` or as '@every 1h'"},
			&cli.StringFlag{Name: "time-zone", Value: "UTC", Usage: "the `ZONE` of the cron line, and of {date} and {time}"},
			&cli.StringFlag{Name: "id", DefaultText: "one for each export.dir", Usage: "the schedule's `ID`"},
			&cli.DurationFlag{Name: "late", Value: defaultLate, Usage: "how `LONG` after its time a run may still start, such as 2h"},
			console.SetFlag(), queueFlag(),
		}, out.OutputFlags()),
		Action: func(c *cli.Context) error {
			action := func(s scheduler) error { return s.list(c.Context) }
			switch word := c.Args().First(); {
			case word == "list" && c.NArg() == 1:
			case word == "remove" && c.NArg() == 2:
				action = func(s scheduler) error { return s.remove(c.Context, c.Args().Get(1)) }
			default:
				opts, err := newSchedule(c)
				if err != nil {
					return err
				}
				action = func(s scheduler) error { return s.create(c.Context, opts) }
			}
			return connected(c, out, slog.LevelError,
				func(server client.Client) error { return action(scheduler{server.ScheduleClient(), out}) })
		},
	}
}

func newSchedule(c *cli.Context) (opts client.ScheduleOptions, err error) {
	zone := c.String("time-zone")
	if c.String("cron") == "" {
		return opts, console.Usage(c, "give a pipeline and --cron, or list, or remove and an id")
	}
	location, err := time.LoadLocation(zone)
	if err != nil || zone == "Local" {
		return opts, console.Usage(c, "%q is not a time zone such as Europe/Paris", zone)
	}
	if c.Duration("late") < leastLate {
		return opts, console.Usage(c, "--late must be at least %v", leastLate)
	}
	spec, err := specOf(c.String("cron"), location, time.Now())
	if err != nil {
		return opts, err
	}
	p, request, err := newRequest(c)
	if err != nil {
		return opts, err
	}
	request.Zone, request.Late = zone, c.Duration("late")
	id := cmp.Or(c.String("id"), idFor(p))
	path, err := filepath.Abs(request.File.Path)
	return client.ScheduleOptions{
		ID: id, Overlap: enums.SCHEDULE_OVERLAP_POLICY_SKIP, CatchupWindow: request.Late, Spec: spec,
		Note:   fmt.Sprintf("%s at %s (%s)", path, c.String("cron"), zone),
		Action: &client.ScheduleWorkflowAction{ID: id, Workflow: workflowName, Args: []any{request}, TaskQueue: c.String("task-queue")},
	}, err
}

type scheduler struct {
	client.ScheduleClient
	out *console.Console
}

// listed is a schedule as it is shown.
type listed struct {
	ID   string    `json:"id"`
	Runs string    `json:"runs"`
	Next time.Time `json:"next,omitzero"`
}

func (l listed) String() string {
	if l.Next.IsZero() {
		return fmt.Sprintf("%s  %s\n", l.ID, l.Runs)
	}
	return fmt.Sprintf("%s  %s; next at %s\n", l.ID, l.Runs, l.Next.Local().Format("2006-01-02 15:04:05 MST"))
}

func newListed(id, note string, next []time.Time) listed {
	return listed{id, note, append(next, time.Time{})[0]}
}

func (s scheduler) create(ctx context.Context, opts client.ScheduleOptions) error {
	handle, err := s.Create(ctx, opts)
	if errors.Is(err, temporal.ErrScheduleAlreadyRunning) {
		if handle, err = s.own(ctx, opts.ID); err == nil {
			replace := func(in client.ScheduleUpdateInput) (*client.ScheduleUpdate, error) {
				schedule := in.Description.Schedule
				schedule.Spec, schedule.Action = &opts.Spec, opts.Action
				schedule.State.Note, schedule.Policy.CatchupWindow = opts.Note, opts.CatchupWindow
				return &client.ScheduleUpdate{Schedule: &schedule}, nil
			}
			err = handle.Update(ctx, client.ScheduleUpdateOptions{DoUpdate: replace})
		}
	}
	if _, invalid := errors.AsType[*serviceerror.InvalidArgument](err); invalid {
		return badCron("%v", err)
	} else if err != nil {
		return err
	}
	description, err := handle.Describe(ctx)
	if err != nil {
		return err
	}
	created := newListed(opts.ID, opts.Note, description.Info.NextActionTimes)
	return s.out.Result(created, created.String())
}

// own returns a schedule only if it runs tpipe, for the namespace may hold other people's.
func (s scheduler) own(ctx context.Context, id string) (client.ScheduleHandle, error) {
	handle := s.GetHandle(ctx, id)
	description, err := handle.Describe(ctx)
	if _, absent := errors.AsType[*serviceerror.NotFound](err); absent {
		return nil, problem.BadSetting("", "there is no schedule %q", id).WithHint("see tpipe-temporal schedule list")
	} else if err != nil {
		return nil, err
	}
	if action, ok := description.Schedule.Action.(*client.ScheduleWorkflowAction); !ok || action.Workflow != workflowName {
		return nil, problem.BadSetting("", "schedule %q is not one of tpipe's", id)
	}
	return handle, nil
}

func (s scheduler) remove(ctx context.Context, id string) error {
	handle, err := s.own(ctx, id)
	if err == nil {
		err = handle.Delete(ctx)
	}
	if err != nil {
		return err
	}
	return s.out.Result(listed{ID: id}, "removed "+id+"\n")
}

func (s scheduler) list(ctx context.Context) error {
	entries, err := s.List(ctx, client.ScheduleListOptions{})
	if err != nil {
		return err
	}
	all, text := []listed{}, ""
	for entries.HasNext() {
		entry, err := entries.Next()
		if err != nil {
			return err
		}
		if entry.WorkflowType.Name == workflowName {
			all = append(all, newListed(entry.ID, entry.Note, entry.NextActionTimes))
			text += all[len(all)-1].String()
		}
	}
	return s.out.Result(all, cmp.Or(text, "there are no schedules\n"))
}
