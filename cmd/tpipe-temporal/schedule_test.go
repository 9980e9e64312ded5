//go:build unix

package main

import (
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/tpipe-dev/tpipe/internal/testkit"
)

func (c *cluster) dial() client.Client {
	server, err := client.Dial(client.Options{HostPort: "127.0.0.1:" + c.port, Logger: slog.New(slog.DiscardHandler)})
	check(c, err)
	c.Cleanup(server.Close)
	return server
}

// The server itself says when each schedule would run.
func TestSchedulesRunWhenCronWould(t *testing.T) {
	c := newCluster(t)
	c.write("{rank: 1}", 8, 6, 5)
	server := c.dial()
	for i, s := range []struct{ line, zone, from, to, want string }{
		{"15 2 * * *", "Europe/Paris", "2061-03-26", "2061-03-29", "03-26 02:15, 03-27 03:00, 03-28 02:15"},
		{"15 2 * * *", "Europe/Paris", "2062-03-25", "2062-03-28", "03-25 02:15, 03-26 03:00, 03-27 02:15"},
		{"15 2 * * 1-5", "Europe/Paris", "2061-03-26", "2061-03-29", "03-28 02:15"},
		{"30 2 * * *", "America/New_York", "2061-03-12", "2061-03-15", "03-12 02:30, 03-13 03:00, 03-14 02:30"},
		{"15 2 * * *", "Europe/Paris", "2061-10-30", "2061-10-31", "10-30 02:15"},
		{"15 4 * * *", "Europe/Paris", "2061-03-27", "2061-03-28", "03-27 04:15"},
		{"0 9 1 * fri", "UTC", "2061-03-01", "2061-03-12", "03-01 09:00, 03-04 09:00, 03-11 09:00"},
		{"0 9 */2 * 5", "UTC", "2061-03-01", "2061-03-12", "03-11 09:00"},
		{"0 0 * * 6-7", "Asia/Tokyo", "2061-03-01", "2061-03-08", "03-05 00:00, 03-06 00:00"},
		{"@daily", "UTC", "2061-03-01", "2061-03-03", "03-01 00:00, 03-02 00:00"},
	} {
		id := fmt.Sprint("s", i)
		c.client(0, "schedule", "p.yaml", "--cron", s.line, "--time-zone", s.zone, "--id", id)
		zone, err := time.LoadLocation(s.zone)
		check(t, err)
		midnight := func(day string) *timestamppb.Timestamp {
			at, err := time.ParseInLocation(time.DateOnly, day, zone)
			check(t, err)
			return timestamppb.New(at.Add(-time.Second))
		}
		answer, err := server.WorkflowService().ListScheduleMatchingTimes(t.Context(), &workflowservice.ListScheduleMatchingTimesRequest{
			Namespace: "default", ScheduleId: id, StartTime: midnight(s.from), EndTime: midnight(s.to),
		})
		check(t, err)
		var times []string
		for _, at := range answer.GetStartTime() {
			times = append(times, at.AsTime().In(zone).Format("01-02 15:04"))
		}
		if got := strings.Join(times, ", "); got != s.want {
			t.Errorf("%s in %s runs at %s, not %s", s.line, s.zone, got, s.want)
		}
	}
}

func TestLinesThatNeverRunAreRefused(t *testing.T) {
	for _, line := range []string{"0 2 31 2 *", "0 2 30,31 feb *", "0 2 31 4,6 *", "60 2 * * *", "0 2 * * 8", "15 2 * *", "often", " "} {
		if _, err := specOf(line, time.UTC, time.Now()); err == nil {
			t.Errorf("%q is accepted", line)
		}
	}
}

func TestAScheduledRunKeepsItsTimeOrIsLeftOut(t *testing.T) {
	c := newCluster(t)
	c.write("{rank: 1}", 8, 6, 5)
	schedules := c.dial().ScheduleClient()
	start := func(id, late string) (run client.ScheduleActionResult) {
		c.client(0, "schedule", "p.yaml", "--cron", "@every 1s", "--time-zone", "Asia/Tokyo", "--id", id, "--late", late,
			"--set", "export.dir="+id+"/{date}_{time}")
		handle := schedules.GetHandle(t.Context(), id)
		c.until("a run has started", func() bool {
			described, err := handle.Describe(t.Context())
			check(t, err)
			for _, run = range described.Info.RecentActions {
				break
			}
			return !run.ScheduleTime.IsZero()
		})
		check(t, handle.Pause(t.Context(), client.SchedulePauseOptions{}))
		return run
	}
	strict, patient := start("strict", "10s"), start("patient", "1h")
	time.Sleep(time.Until(strict.ActualTime.Add(11 * time.Second)))
	c.worker()

	var result Result
	server := c.dial()
	check(t, server.GetWorkflow(t.Context(), strict.StartWorkflowResult.WorkflowID, "").Get(t.Context(), &result))
	if _, err := os.Stat(filepath.Join(c.dir, "strict")); !result.Late || err == nil {
		t.Errorf("the late run gives %+v", result)
	}
	check(t, server.GetWorkflow(t.Context(), patient.StartWorkflowResult.WorkflowID, "").Get(t.Context(), &result))
	if want := patient.ScheduleTime.In(time.FixedZone("Tokyo", 9*3600)).Format("2006-01-02_15-04-05"); filepath.Base(result.Dir) != want {
		t.Errorf("the run that was scheduled for %s wrote %s", want, result.Dir)
	}
}

// On a federation of clusters, sbatch --parsable prints the cluster's name after the job's id.
func TestTheSlurmSnippet(t *testing.T) {
	page, err := os.ReadFile("../../docs/cluster.md")
	check(t, err)
	snippet := regexp.MustCompile("(?s)```sh\n(shards=.*?)```").FindSubmatch(page)[1]
	for _, printed := range []string{"417", "417;north"} {
		fake := "sbatch() { if [ \"$1\" = --parsable ]; then echo '" + printed + "'; else echo \"$1\"; fi; }\n"
		if out, err := exec.Command("sh", "-c", fake+string(snippet)).Output(); err != nil || string(out) != "--dependency=afterany:417\n" {
			t.Errorf("after %s, the last job gets %s (%v)", printed, out, err)
		}
	}
}

func TestAWatchRunsOnWorkersAndOnASchedule(t *testing.T) {
	c := newCluster(t)
	example := testkit.Read(t, testkit.Repository("pipelines", "examples", "nightly"))
	testkit.Files{
		"history.csv": example["history.csv"], "tonight.csv": example["tonight.csv"],
		"p.yaml": "ingest: {path: '*.csv'}\nreshape: {axes: [night, benchmark, host], value: ms}\nwatch: {axis: night}\n" +
			"require: {regressions: 0}",
	}.In(t, c.dir)
	c.worker()
	c.client(0, "schedule", "p.yaml", "--cron", "@every 1s", "--id", "nightly")
	c.until("it has run", c.exported)
	c.client(0, "schedule", "remove", "nightly")
	for _, force := range []string{"--force", "--force=false"} {
		if out := c.client(4, "run", "p.yaml", force); !strings.Contains(out, "slower on all 4 hosts since 2025-03-31") {
			t.Error(out)
		}
	}
	c.matchesALocalRun()
}
