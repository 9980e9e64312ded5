package main

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// cluster times studies on one and two one-core Temporal workers, with a server on this machine, against local runs.
func (b *bench) cluster() {
	if _, err := exec.LookPath("temporal"); err != nil {
		return
	}
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	port := fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)
	check(listener.Close())
	command := func(name string, args ...string) *exec.Cmd {
		c := exec.Command(name, args...)
		c.Env = []string{
			"HOME=" + b.scratch,
			"TEMPORAL_ADDRESS=127.0.0.1:" + port,
			"TEMPORAL_VERSION_CHECK_DISABLED=1",
			"TPIPE_KERNEL=" + os.Getenv("TPIPE_KERNEL"),
		}
		return c
	}
	defer background(command("temporal", "server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", port,
		"--db-filename", filepath.Join(b.scratch, "temporal.db"), "--dynamic-config-value", "frontend.enableServerVersionCheck=false"))()
	for tries := 0; tries < 100 && command("temporal", "workflow", "count").Run() != nil; tries++ {
		time.Sleep(200 * time.Millisecond)
	}
	header("Study", "Local, 2 cores, s", "1 worker, s", "2 workers, s", "2 workers against 1", "2 workers against local")
	binary := b.build("tpipe-temporal")
	for n, study := range []struct {
		job
		fits, sweeps int
	}{{at(8, 80, 70, 60), 1600, 300}, {at(2, 8, 6, 5), 20_000, 5}, {at(2, 8, 6, 5), 1, 5}} {
		local := b.tpipe(anyPipeline, "ingest.path="+b.save(study.shape, study.source(nil)),
			fmt.Sprintf("decompose={rank: %d, starts: %d, max_sweeps: %d, tolerance: 0}", study.rank, study.fits, study.sweeps))
		seconds := []float64{timed(func() { check(local.Run()) })()}
		for workers := 1; workers <= 2; workers++ {
			queue := fmt.Sprintf("--task-queue=bench-%d-%d", n, workers)
			var stops []func()
			for range workers {
				stops = append(stops, background(command(binary, "worker", "--threads", "1", "--root", ".", "--root", b.scratch, queue)))
			}
			time.Sleep(time.Second)
			seconds = append(seconds, timed(func() { check(command(binary, append(local.Args[1:], queue)...).Run()) })())
			for _, stop := range stops {
				stop()
			}
		}
		row(fmt.Sprintf("%s, %d × %d sweeps", study.job, study.fits, study.sweeps), figure(seconds[0]), figure(seconds[1]),
			figure(seconds[2]), ratio(seconds[1]/seconds[2]), ratio(seconds[0]/seconds[2]))
	}
}

func background(c *exec.Cmd) (stop func()) {
	check(c.Start())
	return func() { _, _ = c.Process.Kill(), c.Wait() }
}
