package report_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/input"
	cdplog "github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"golang.org/x/net/websocket"

	"github.com/tpipe-dev/tpipe/internal/testkit"
)

// browser is one tab, driven as a reader would. Its methods end the test on an error.
type browser interface {
	open(t *testing.T, address string, width int)
	// evaluate returns the text that an expression, or its promise, gives.
	evaluate(t *testing.T, expression string) string
	point(t *testing.T, x, y int, click bool)
	// press types text, in which the keys are as in package kb.
	press(t *testing.T, keys string)
	printA4(t *testing.T) []byte
	// faults returns the errors, logs and outside requests since the last call.
	faults() []string
}

// faultLog is safe for concurrent use.
type faultLog struct {
	sync.Mutex
	lines []string
}

func (l *faultLog) add(line string) {
	l.Lock()
	defer l.Unlock()
	l.lines = append(l.lines, line)
}

func (l *faultLog) request(address string) {
	if !strings.HasSuffix(address, ".html") && !strings.HasPrefix(address, "data:") && !strings.HasPrefix(address, "blob:") {
		l.add("a request for " + address)
	}
}

func (l *faultLog) faults() (lines []string) {
	l.Lock()
	defer l.Unlock()
	lines, l.lines = l.lines, nil
	return lines
}

type chromium struct {
	faultLog
	ctx context.Context
}

func startChromium(t *testing.T, downloads string) browser {
	flags := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(testkit.Tool(t, "chromium")), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Getuid() == 0),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"), chromedp.WSURLReadTimeout(time.Minute))
	ctx, stop := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), flags...)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(stop)
	t.Cleanup(closeTab)
	c := &chromium{ctx: ctx}
	check(t, chromedp.Listen(ctx, func(event any) {
		switch e := event.(type) {
		case *network.EventRequestWillBeSent:
			c.request(e.Request.URL)
		case *cdplog.EventEntryAdded:
			c.add(e.Entry.Text)
		case *runtime.EventConsoleAPICalled:
			c.add("the console was written to")
		case *runtime.EventExceptionThrown:
			c.add(e.ExceptionDetails.Exception.Description)
		}
	}))
	check(t, chromedp.Do(ctx, chromedp.Navigate("about:blank")))
	_, err := chromedp.CallBrowser(ctx, cdpbrowser.SetDownloadBehavior,
		cdpbrowser.SetDownloadBehaviorParams{Behavior: cdpbrowser.SetDownloadBehaviorBehaviorAllow, DownloadPath: downloads})
	check(t, err)
	return c
}

func (c *chromium) open(t *testing.T, address string, width int) {
	check(t, chromedp.Do(c.ctx, chromedp.EmulateViewport(int64(width), 800), chromedp.Navigate(address)))
}

func (c *chromium) evaluate(t *testing.T, expression string) (text string) {
	t.Helper()
	r, err := chromedp.Call(c.ctx, runtime.Evaluate, runtime.EvaluateParams{Expression: expression, AwaitPromise: new(true)})
	if check(t, err); r.ExceptionDetails != nil {
		t.Fatalf("%s: %s", expression, r.ExceptionDetails.Exception.Description)
	}
	check(t, json.Unmarshal(r.Result.Value, &text))
	return text
}

func (c *chromium) point(t *testing.T, x, y int, click bool) {
	if check(t, chromedp.Do(c.ctx, chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, float64(x), float64(y)))); click {
		check(t, chromedp.Do(c.ctx, chromedp.MouseClickXY(float64(x), float64(y))))
	}
}

// press sends the character with its key, as a keyboard does, so that a page can prevent it.
func (c *chromium) press(t *testing.T, keys string) {
	for _, r := range keys {
		events := kb.Encode(r)
		if len(events) == 3 {
			events[0].Text = events[1].Text
			events = slices.Delete(events, 1, 2)
		}
		for _, event := range events {
			_, err := chromedp.Call(c.ctx, input.DispatchKeyEvent, *event)
			check(t, err)
		}
	}
}

func (c *chromium) printA4(t *testing.T) []byte {
	r, err := chromedp.Call(c.ctx, page.PrintToPDF, page.PrintToPDFParams{PreferCSSPageSize: new(true)})
	check(t, err)
	return r.Data
}

// firefox speaks WebDriver BiDi, which needs no driver program.
type firefox struct {
	faultLog
	socket *websocket.Conn
	tab    string
}

type object = map[string]any

func startFirefox(t *testing.T, downloads string) browser {
	const origin = "http://localhost"
	program := testkit.Tool(t, "firefox")
	profile := testkit.Files{"user.js": fmt.Sprintf(`user_pref("browser.download.dir", %q);
		user_pref("browser.download.folderList", 2);
		user_pref("browser.download.alwaysOpenPanel", false);
		user_pref("browser.download.viewableInternally.enabledTypes", "");
		user_pref("network.dns.disabled", true);`, downloads)}.In(t, t.TempDir())
	command := exec.Command(program, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0",
		"--remote-allow-origins", origin)
	command.Env = append(os.Environ(), "HOME="+profile)
	log, err := command.StderrPipe()
	check(t, err)
	check(t, command.Start())
	f, address, timeout := &firefox{}, "", time.AfterFunc(3*time.Minute, func() { _ = command.Process.Kill() })
	t.Cleanup(func() {
		if f.socket == nil || websocket.JSON.Send(f.socket, object{"id": 0, "method": "browser.close", "params": object{}}) != nil {
			timeout.Reset(0)
		}
		_ = command.Wait()
		timeout.Stop()
	})
	for lines := bufio.NewScanner(log); address == "" && lines.Scan(); {
		_, address, _ = strings.Cut(lines.Text(), "WebDriver BiDi listening on ")
	}
	go func() { _, _ = io.Copy(io.Discard, log) }()
	f.socket, err = websocket.Dial(address+"/session", "", origin)
	check(t, err)
	f.call(t, "session.new", object{"capabilities": object{}})
	f.tab = f.call(t, "browsingContext.create", object{"type": "tab"}).Context
	f.call(t, "session.subscribe", object{"events": []string{"log.entryAdded", "network.beforeRequestSent"}, "contexts": []string{f.tab}})
	return f
}

// reply has the fields of all the results that the tests use.
type reply struct {
	Context          string
	Data             []byte
	Result           struct{ Value string }
	ExceptionDetails *struct{ Text string }
}

func (f *firefox) call(t *testing.T, method string, params object) reply {
	t.Helper()
	check(t, websocket.JSON.Send(f.socket, object{"id": 1, "method": method, "params": params}))
	for {
		var message struct {
			Type, Method, Message string
			Result                reply
			Params                struct {
				Text    string
				Request struct{ URL string }
			}
		}
		switch check(t, websocket.JSON.Receive(f.socket, &message)); {
		case message.Type == "success":
			return message.Result
		case message.Type == "error":
			t.Fatalf("%s: %s", method, message.Message)
		case message.Method == "log.entryAdded":
			f.add(message.Params.Text)
		default:
			f.request(message.Params.Request.URL)
		}
	}
}

func (f *firefox) open(t *testing.T, address string, width int) {
	f.call(t, "browsingContext.activate", object{"context": f.tab})
	f.call(t, "browsingContext.setViewport", object{"context": f.tab, "viewport": object{"width": width, "height": 800}})
	f.call(t, "browsingContext.navigate", object{"context": f.tab, "url": address, "wait": "complete"})
}

func (f *firefox) evaluate(t *testing.T, expression string) string {
	t.Helper()
	r := f.call(t, "script.evaluate", object{"expression": expression, "target": object{"context": f.tab}, "awaitPromise": true})
	if r.ExceptionDetails != nil {
		t.Fatalf("%s: %s", expression, r.ExceptionDetails.Text)
	}
	return r.Result.Value
}

func (f *firefox) perform(t *testing.T, device string, actions []object) {
	f.call(t, "input.performActions", object{"context": f.tab, "actions": []object{{"type": device, "id": device, "actions": actions}}})
}

func (f *firefox) point(t *testing.T, x, y int, click bool) {
	actions := []object{{"type": "pointerMove", "x": x, "y": y}}
	if click {
		actions = append(actions, object{"type": "pointerDown", "button": 0}, object{"type": "pointerUp", "button": 0})
	}
	f.perform(t, "pointer", actions)
}

var webDriverKeys = strings.NewReplacer(kb.Tab, "\ue004", kb.Enter, "\ue006", kb.Escape, "\ue00c", kb.End, "\ue010",
	kb.ArrowRight, "\ue014", kb.ArrowDown, "\ue015")

func (f *firefox) press(t *testing.T, keys string) {
	var actions []object
	for _, r := range webDriverKeys.Replace(keys) {
		actions = append(actions, object{"type": "keyDown", "value": string(r)}, object{"type": "keyUp", "value": string(r)})
	}
	f.perform(t, "key", actions)
}

func (f *firefox) printA4(t *testing.T) []byte {
	paper := object{"width": 21, "height": 29.7}
	return f.call(t, "browsingContext.print", object{"context": f.tab, "page": paper, "shrinkToFit": false}).Data
}
