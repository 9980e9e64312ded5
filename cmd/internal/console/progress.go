package console

import (
	"fmt"
	"log/slog"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/tpipe-dev/tpipe/pipelines"
)

// progress is the stage that is being shown.
type progress struct {
	stage       pipelines.Stage
	began, last time.Time
	from        int64 // was done when the stage began
	bar         *progressbar.ProgressBar
}

// Progress shows an event: as a bar on a terminal, and otherwise as a line for each stage and then now and again.
func (c *Console) Progress(e pipelines.Event) {
	const barAfter, lineEvery = 200 * time.Millisecond, 10 * time.Second
	if c.Quiet {
		return
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	p, now := &c.progress, time.Now()
	if e.Stage != p.stage {
		p.clear()
		*p = progress{stage: e.Stage, began: now, from: e.Done}
	}
	switch onBar := c.terminal && !c.JSON; {
	case onBar && now.Sub(p.began) >= barAfter && e.Total > 0 && now.Sub(p.last) >= barAfter/2:
		p.last = now
		if p.bar == nil {
			p.bar = progressbar.NewOptions64(e.Total, progressbar.OptionSetWriter(c.log), progressbar.OptionSetWidth(20),
				progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false), progressbar.OptionClearOnFinish())
		}
		p.bar.Describe(p.describe(e, now))
		_ = p.bar.Set64(min(e.Done, e.Total-1)) // a bar that cannot be drawn is no reason to stop
	case !onBar && now.Sub(p.last) >= lineEvery:
		p.last = now
		if c.JSON {
			c.Logger(slog.LevelInfo).Info(p.describe(e, now), "stage", e.Stage, "done", e.Done, "total", e.Total)
		} else {
			fmt.Fprintln(c.log, p.describe(e, now))
		}
	}
}

func (p *progress) describe(e pipelines.Event, now time.Time) string {
	text := map[pipelines.Stage]string{
		pipelines.Reading: "reading the data", pipelines.Fitting: "fitting", pipelines.Exporting: "writing the results",
	}[e.Stage]
	if e.Fits {
		text += fmt.Sprintf(": %d of %d fits done", e.Done, e.Total)
	}
	if e.Done > p.from && e.Done < e.Total {
		left := time.Duration(float64(now.Sub(p.began)) * float64(e.Total-e.Done) / float64(e.Done-p.from))
		text += fmt.Sprintf(", about %v left", max(left.Round(time.Second), time.Second))
	}
	return text
}

func (p *progress) clear() {
	if p.bar != nil {
		_, p.bar = p.bar.Clear(), nil
	}
}

func (c *Console) endProgress() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.progress.clear()
}
