//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/tools/txtar"

	"github.com/chef-symex/chef/chef"
	"github.com/chef-symex/chef/internal/cache"
	"github.com/chef-symex/chef/internal/cli"
	"github.com/chef-symex/chef/internal/cluster/clustertest"
	"github.com/chef-symex/chef/internal/command"
	"github.com/chef-symex/chef/internal/fetch"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"chef-cluster": main, "chef": func() { cli.Main() }})
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestChef_ImportsNeitherTemporalNorCloudSDK(t *testing.T) {
	for _, name := range []string{"chef", "chef-cluster"} {
		dependencies, err := command.Output(t.Context(), "", nil, "go", "list", "-deps", "../"+name)
		requireNoError(t, err)
		for _, prefix := range []string{"go.temporal.io/", "gocloud.dev/", "github.com/aws/", "google.golang.org/grpc"} {
			if isImported := strings.Contains(dependencies, "\n"+prefix); isImported != (name == "chef-cluster") {
				t.Errorf("%s imports %s: %v", name, prefix, isImported)
			}
		}
	}
}

// fixture is a copy of testdata/project.txtar, with a task queue of its own.
type fixture struct {
	*testing.T
	temporal   *clustertest.Temporal
	s3         *clustertest.S3
	dir, store string
}

func TestCluster(t *testing.T) {
	s3, err := clustertest.StartS3(clustertest.RequireTool(t, fetch.SeaweedFS), t.TempDir())
	requireNoError(t, err)
	defer s3.Stop()
	temporal, err := clustertest.StartTemporal(t.Context(), clustertest.RequireTool(t, fetch.Temporal), t.TempDir())
	requireNoError(t, err)
	defer func() { temporal.Kill() }()
	buildEngine(t, "lua5.4")
	archive, err := txtar.ParseFile("testdata/project.txtar")
	requireNoError(t, err)
	files, err := txtar.FS(archive)
	requireNoError(t, err)
	run := func(name string, test func(*fixture)) {
		t.Run(name, func(t *testing.T) {
			f := &fixture{T: t, temporal: temporal, s3: s3, dir: filepath.Join(t.TempDir(), "my projé"), store: t.TempDir()}
			requireNoError(t, os.CopyFS(f.dir, files))
			test(f)
		})
	}
	run("GivesResultsOfChef", (*fixture).compareWithChef)
	run("ChecksPackageAndAttaches", (*fixture).checkPackage)
	run("UploadsNoHiddenFile", (*fixture).checkUploadedFiles)
	run("EndsAtInterruptAndAtLimits", (*fixture).checkEarlyEnds)
	run("NamesWhatIsUnreachable", (*fixture).checkErrors)
	run("ProofSurvivesFaults", (*fixture).injectFaults)
}

// buildEngine is needed as the commands' environment cannot build an image.
func buildEngine(t *testing.T, name string) {
	engine, err := chef.Open(t.Context(), name, nil)
	requireNoError(t, err)
	requireNoError(t, engine.Close())
}

// start runs a program in dir. That of a worker is not the project's.
func (f *fixture) start(dir, program string, args ...string) *clustertest.Process {
	cacheDir, err := cache.Path()
	requireNoError(f.T, err)
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = dir, append(clustertest.GetClientEnvironment(dir), "CHEF_CACHE="+cacheDir, "HOME="+dir, "TMPDIR="+f.TempDir())
	p, err := clustertest.Start(cmd)
	requireNoError(f.T, err)
	f.Cleanup(p.Kill)
	return p
}

// listEndpointFlags puts args last, so that they can override the others.
func (f *fixture) listEndpointFlags(subcommand string, args ...string) []string {
	return append([]string{subcommand, "--address", f.temporal.Address, "--store", f.store, "--task-queue", f.Name()}, args...)
}

func (f *fixture) startWorker() *clustertest.Process {
	return f.start(f.TempDir(), "chef-cluster", f.listEndpointFlags("worker", "-j", "1")...)
}

func (f *fixture) startClient(subcommand string, args ...string) *clustertest.Process {
	return f.start(f.dir, "chef-cluster", f.listEndpointFlags(subcommand, append([]string{"--json", "report.json", "--time", "1h"}, args...)...)...)
}

func (f *fixture) waitForOutput(p *clustertest.Process, pattern string) []string {
	f.Helper()
	match, err := p.WaitForOutput(f.Context(), pattern)
	requireNoError(f.T, err)
	return match
}

func (f *fixture) expectExit(p *clustertest.Process, expectedStatus int, patterns ...string) {
	f.Helper()
	if status := p.WaitForExit(); status != expectedStatus {
		f.Fatalf("exit status %d, expected %d:\n%s", status, expectedStatus, p.GetOutput())
	}
	for _, pattern := range patterns {
		f.waitForOutput(p, pattern)
	}
}

// readResults returns the tests of the JSON report, by name.
func (f *fixture) readResults() map[string]chef.Result {
	content, err := os.ReadFile(filepath.Join(f.dir, "report.json"))
	requireNoError(f.T, err)
	var report struct{ Tests []chef.Result }
	requireNoError(f.T, json.Unmarshal(content, &report))
	results := map[string]chef.Result{}
	for _, r := range report.Tests {
		results[r.Name] = r
	}
	return results
}

// describeVerdicts leaves out what depends on the order of a search.
func (f *fixture) describeVerdicts() (lines []string) {
	for name, r := range f.readResults() {
		lines = append(lines, fmt.Sprintln(name, r.Status, r.Reason, r.Exhausted, r.Gaps, r.HLPaths, r.Pending))
		for _, finding := range r.Findings {
			lines = append(lines, fmt.Sprintln(name, finding.Kind, finding.Type, finding.Message, finding.Args, finding.EarlierCalls, finding.Stack))
		}
	}
	slices.Sort(lines)
	return lines
}

func (f *fixture) compareWithChef() {
	buildEngine(f.T, "cpython")
	f.startWorker()
	f.startWorker()
	files := []string{"small_test.lua", "small_test.py"}
	f.expectExit(f.start(f.dir, "chef", append([]string{"test", "--json", "report.json", "--time", "1h", "-j", "1", "--out", "local"}, files...)...), 1)
	expected := f.describeVerdicts()
	f.expectExit(f.startClient("test", files...), 1, `Exhausted: `, `chef replay small_test.py::test_lookup --case`)
	if actual := f.describeVerdicts(); !slices.Equal(actual, expected) || len(expected) != 7 {
		f.Errorf("the cluster gave\n%s\nand chef\n%s", actual, expected)
	}
	f.expectExit(f.start(f.dir, "chef", append([]string{"replay"}, files...)...), 1, `IndexError`, `seven`)
	f.expectExit(f.startClient("check", "shop:look_up"), 1, `IndexError`)
}

// checkPackage kills the client before any worker has started. The deadline is the campaign's, so the second omits it.
func (f *fixture) checkPackage() {
	buildEngine(f.T, "cpython")
	args := []string{"shop", "--max-paths", "50", "--write-tests", "harnesses", "--total-time", "1h"}
	client := f.startClient("check", args...)
	id := f.waitForOutput(client, `--attach (\S+)\.`)[1]
	client.Kill()
	f.startWorker()
	f.expectExit(f.startClient("check", append([]string{"--attach", id}, args[:len(args)-2]...)...), 1, `IndexError`)
}

func (f *fixture) checkUploadedFiles() {
	f.startWorker()
	f.expectExit(f.startClient("test", "files_test.lua", "--data", "named"), 4, `\.env, which was not uploaded`)
	for name, r := range f.readResults() {
		if isUploaded := name == "named"; r.Exhausted != isUploaded || (r.Status == chef.Passed) != (isUploaded || name == "tolerant") || len(r.Findings) > 0 {
			f.Errorf("%s: got %+v", name, r)
		}
	}
	f.expectExit(f.startClient("test", "files_test.lua", "--data", ".env"), 2, `--data .*\.env: .* hidden`)
	f.expectExit(f.startClient("test", "specs/limit_spec.lua"), 1, `n = 7`, `Exhausted: `)
	decoder, err := zstd.NewReader(nil)
	requireNoError(f.T, err)
	defer decoder.Close()
	objects, err := filepath.Glob(filepath.Join(f.store, "*"))
	requireNoError(f.T, err)
	var stored []byte
	for _, path := range objects {
		object, err := os.ReadFile(path)
		requireNoError(f.T, err)
		stored, err = decoder.DecodeAll(object, stored)
		requireNoError(f.T, err)
	}
	for text, isExpected := range map[string]bool{"named data": true, "hidden data": false, "other data": false, "test-secret": false} {
		if bytes.Contains(stored, []byte(text)) != isExpected {
			f.Errorf("the store has %q: %v", text, !isExpected)
		}
	}
}

func (f *fixture) checkEarlyEnds() {
	f.startWorker()
	expectEnd := func(client *clustertest.Process, status int, reason string) chef.Result {
		f.expectExit(client, status)
		r := f.readResults()["endless"]
		if r.Reason != reason || r.Exhausted || len(r.Findings) != 1 {
			f.Errorf("expected the reason %s and one finding, got %+v", reason, r)
		}
		return r
	}
	client := f.startClient("test", "endless_test.lua")
	f.waitForOutput(client, `chef replay`)
	requireNoError(f.T, client.Signal(os.Interrupt))
	if r := expectEnd(client, 130, "interrupted"); r.Pending == 0 || len(r.Cases) == 0 {
		f.Errorf("expected pending states and cases, got %+v", r)
	}
	// Each of these replays the saved finding first.
	expectEnd(f.startClient("test", "endless_test.lua", "-x"), 1, "fail-fast")
	expectEnd(f.startClient("test", "endless_test.lua", "--time", "300ms"), 1, "time")
	if r := expectEnd(f.startClient("test", "endless_test.lua", "--max-paths", "100"), 1, "max-paths"); r.HLPaths != 100 {
		f.Errorf("got %d paths, expected 100", r.HLPaths)
	}
	client = f.startClient("test", "endless_test.lua", "--total-time", "2s")
	if status := client.WaitForExit(); status != 1 && status != 4 { // a busy machine may run no slice in time
		f.Errorf("exit status %d:\n%s", status, client.GetOutput())
	}
}

func (f *fixture) checkErrors() {
	ports, err := clustertest.FindFreePorts(1)
	requireNoError(f.T, err)
	closed := "127.0.0.1:" + ports[0]
	noWorker := f.startClient("test", "small_test.lua", "--idle-timeout", "5s")
	wrongAddress := f.startClient("test", "--address", closed)
	bucketDown := f.startClient("test", "--store", clustertest.GetStoreURL("http://"+closed, "chef"))
	f.expectExit(f.startClient("test", "--store", "shop/__init__.py/store"), 2, `cannot open the store shop/__init__.py/store`)
	f.expectExit(f.startClient("test", "small_test.lua", "--attach", "unknown"), 2, `--attach unknown: .*not found`)
	id := f.waitForOutput(noWorker, `--attach (\S+)\.`)[1]
	f.expectExit(f.startClient("test", "endless_test.lua", "--attach", id), 2, `has other tests, flags or files`)
	f.expectExit(wrongAddress, 2, `cannot reach Temporal at `+closed)
	f.expectExit(bucketDown, 2, `cannot write to the store s3://chef`)
	f.expectExit(noWorker, 2, `gave up after 5s .*no worker answers on the task queue`)
}

// injectFaults lets at most a slice or two commit between faults, so all of them hit one proof.
func (f *fixture) injectFaults() {
	requireNoError(f.T, f.s3.CreateBucket(f.Context()))
	endpoint, err := url.Parse(f.s3.Endpoint)
	requireNoError(f.T, err)
	var isBucketDown atomic.Bool
	proxy := httputil.NewSingleHostReverseProxy(endpoint)
	gateway := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if isBucketDown.Load() {
			panic(http.ErrAbortHandler)
		}
		proxy.ServeHTTP(w, r)
	}))
	defer gateway.Close()
	f.store = clustertest.GetStoreURL(gateway.URL, "chef")

	const sliceWithStates = `A slice starts.* states=[1-9]`
	args := []string{"proof_test.lua", "--no-mutate", "--heartbeat-timeout", "5s"}
	client, stopped := f.startClient("test", args...), f.startWorker()
	id := f.waitForOutput(client, `--attach (\S+)\.`)[1]
	f.waitForOutput(stopped, `A slice starts`)
	requireNoError(f.T, stopped.Signal(syscall.SIGTERM))
	f.expectExit(stopped, 130, `The slice has ended`)

	killed := f.startWorker()
	f.waitForOutput(killed, sliceWithStates)
	killed.Kill()

	paused := f.startWorker()
	f.waitForOutput(paused, sliceWithStates)
	requireNoError(f.T, paused.Signal(syscall.SIGSTOP))
	last := f.startWorker()
	f.waitForOutput(last, sliceWithStates)
	isBucketDown.Store(true)
	requireNoError(f.T, paused.Signal(syscall.SIGCONT))
	f.waitForOutput(last, `The store fails`)
	client.Kill()
	requireNoError(f.T, f.temporal.Restart(f.Context()))
	isBucketDown.Store(false)

	f.expectExit(f.startClient("test", append(args, "--attach", id)...), 1, `Exhausted: `)
	// Each of 15 letters is above "c" or not, and each such choice is one path of either level.
	const pathCount = 1 << 15
	r := f.readResults()["proof"]
	if !r.Exhausted || r.HLPaths != pathCount || r.LLPaths != pathCount || r.Stats.Divergences > 0 || len(r.Findings) != 2 {
		f.Errorf("expected %d paths and 2 findings, got %+v", pathCount, r)
	}
}
