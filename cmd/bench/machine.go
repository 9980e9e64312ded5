package main

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strconv"
	"sync"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// machine measures how fast all cores can read memory, with code that is not tpipe's.
func (b *bench) machine() {
	cells, threads := tensor.Alloc(1<<27), runtime.GOMAXPROCS(0)
	floats.AddConst(1, cells)
	seconds := best(timed(func() {
		var all sync.WaitGroup
		for i := range threads {
			all.Go(func() { floats.Sum(cells[i*len(cells)/threads : (i+1)*len(cells)/threads]) })
		}
		all.Wait()
	}))
	fmt.Printf("Summing 1 GB with gonum reads %s GB/s.\n", figure(8e-9*float64(len(cells))/seconds))
}

var highWater = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// peakMemory runs a command, and returns its seconds and the most bytes that Linux saw it hold; elsewhere NaN.
// The figure that comes with the exit status would include this process's own.
func peakMemory(command *exec.Cmd) (bytes, seconds float64) {
	began, ended := time.Now(), make(chan error)
	check(command.Start())
	go func() { ended <- command.Wait() }()
	for bytes = math.NaN(); ; {
		select {
		case err := <-ended:
			check(err)
			return bytes, time.Since(began).Seconds()
		case <-time.After(5 * time.Millisecond):
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", command.Process.Pid))
			if found := highWater.FindSubmatch(status); found != nil {
				bytes = 1024 * must(strconv.ParseFloat(string(found[1]), 64))
			}
		}
	}
}
