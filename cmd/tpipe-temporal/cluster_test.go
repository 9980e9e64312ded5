//go:build unix

package main

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/tpipe-dev/tpipe/internal/testkit"
)

var check = testkit.Check

// TestMain puts this binary on the path as tpipe-temporal.
func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"tpipe-temporal": main}) }

// cluster is a real server on this machine, with a database file and a folder to share.
type cluster struct {
	*testing.T
	dir, port string
	database  string // apart from dir, since its journal comes and goes while a test reads that
	server    *process
}

// process is a program in the background. Its output may be read once it has ended.
type process struct {
	*exec.Cmd
	output bytes.Buffer
}

func newCluster(t *testing.T) *cluster {
	testkit.Tool(t, "temporal")
	if testing.Short() {
		t.Skip("it starts a server")
	}
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	c := &cluster{T: t, dir: t.TempDir(), port: fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)}
	c.database = filepath.Join(t.TempDir(), "temporal.db")
	check(t, listener.Close())
	c.startServer()
	return c
}

func (c *cluster) startServer() {
	c.server = c.start("temporal", "server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", c.port,
		"--db-filename", c.database, "--dynamic-config-value", "frontend.enableServerVersionCheck=false")
	c.until("the server answers", func() bool { return c.start("temporal", "workflow", "count").Wait() == nil })
}

func (c *cluster) start(name string, args ...string) *process {
	p := &process{Cmd: exec.Command(name, args...)}
	p.Dir, p.Stdout, p.Stderr = c.dir, &p.output, &p.output
	p.Env = []string{
		"PATH=" + os.Getenv("PATH"),
		"HOME=" + c.dir,
		"TEMPORAL_ADDRESS=127.0.0.1:" + c.port,
		"TEMPORAL_VERSION_CHECK_DISABLED=1",
		"TPIPE_KERNEL=" + os.Getenv("TPIPE_KERNEL"),
	}
	check(c, p.Start())
	c.Cleanup(p.kill)
	return p
}

func (p *process) kill() {
	if p.Process.Signal(syscall.SIGKILL) == nil {
		_ = p.Wait()
	}
}

func (c *cluster) worker() *process { return c.start("tpipe-temporal", "worker", "--threads", "1") }

// ends waits for a process, checks its exit code, and returns its output.
func (c *cluster) ends(p *process, code int) string {
	c.Helper()
	defer time.AfterFunc(4*time.Minute, func() { _ = p.Process.Kill() }).Stop()
	_ = p.Wait()
	if p.ProcessState.ExitCode() != code {
		c.Fatalf("%v: %v, want exit code %d\n%s", p.Args, p.ProcessState, code, &p.output)
	}
	return p.output.String()
}

func (c *cluster) client(code int, args ...string) string {
	c.Helper()
	return c.ends(c.start("tpipe-temporal", args...), code)
}

func (c *cluster) until(what string, done func() bool) {
	c.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			c.Fatal("gave up waiting until", what)
		}
	}
}
