package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/chef-symex/chef/chef"
	"github.com/chef-symex/chef/internal/project"
	"github.com/chef-symex/chef/internal/report"
	"github.com/chef-symex/chef/internal/store"
	"github.com/chef-symex/chef/interp"
	packages "github.com/chef-symex/chef/packages-under-test"
)

// suiteTimeout is far above what a step takes, even on a busy machine.
const suiteTimeout = time.Hour

// suiteRunner runs Chef and real Hypothesis in an unpacked suite. Its paths are absolute.
type suiteRunner struct {
	*bench
	packages.Suite
	dir, scratchDir, repositoryDir, python, chefPath string
}

// linesByFile holds line numbers, by the absolute path of their file.
type linesByFile map[string][]int

// hypothesisRequest and hypothesisResult are those of bench/suites/run_hypothesis.py.
type hypothesisRequest struct {
	Test      string   `json:"test"`
	Seed      int      `json:"seed"`
	Seconds   float64  `json:"seconds"`
	FillsTime bool     `json:"fills_time"`
	Example   string   `json:"example"`
	Code      string   `json:"code"`
	Mutants   []mutant `json:"mutants"`
}

type hypothesisResult struct {
	Status string
	Tests  []string
	Lines  linesByFile
	// Survivors holds the indices of the mutants on which the test passes.
	Survivors []int
}

// newSuiteCommand returns a command for one core, in the suite's directory.
func (r suiteRunner) newSuiteCommand(program string, args ...string) *exec.Cmd {
	cmd := r.newCommand(r.ctx, runConfig{core: r.firstCore, cores: 1}, program, args...)
	roots := []string{filepath.Join(r.dir, "src"), r.dir, filepath.Join(r.dir, packages.SitePackages)}
	cmd.Dir, cmd.Env = r.dir, append(getEnvironment(), "VIRTUAL_ENV=", "PYTHONPATH=")
	if program == r.python {
		roots = append(roots, filepath.Join(r.repositoryDir, "symapi", "python"))
		cmd.Env = append(cmd.Env, "PYTHONPATH="+strings.Join(roots, string(filepath.ListSeparator)))
	}
	return cmd
}

// readResult decodes the JSON file that a command has written, whatever its exit status.
func readResult(path string, run func() ([]byte, error), result any) error {
	if err := os.RemoveAll(path); err != nil {
		return err
	}
	output, runErr := run()
	data, err := os.ReadFile(path)
	if err != nil {
		return fmt.Errorf("%w: %.1000s", errors.Join(runErr, err), output)
	}
	return json.Unmarshal(data, result)
}

func (r suiteRunner) runHypothesis(request hypothesisRequest) (result hypothesisResult, _ error) {
	path := filepath.Join(r.scratchDir, "hypothesis.json")
	request.Code = filepath.Join(r.dir, r.Code)
	input, err := json.Marshal(request)
	if err != nil {
		return result, err
	}
	cmd := r.newSuiteCommand(r.python, filepath.Join(r.repositoryDir, "bench", "suites", "run_hypothesis.py"), path)
	cmd.Stdin = bytes.NewReader(input)
	err = readResult(path, cmd.CombinedOutput, &result)
	return result, err
}

// runOwnSettings runs a test as its project does. A test that then takes ten times the budget counts as one that hangs.
func (r suiteRunner) runOwnSettings(test string) (hypothesisResult, error) {
	return r.runHypothesis(hypothesisRequest{Test: test, Seed: 1, Seconds: 10 * r.budget.Seconds()})
}

// listChefTests loads each file as `chef test` does.
func (r suiteRunner) listChefTests() (tests []string, _ error) {
	recipe, _ := interp.Named("cpython")
	engine, err := chef.Open(r.ctx, recipe.Name, os.Stderr)
	if err != nil {
		return nil, err
	}
	defer engine.Close() //nolint:errcheck // it only unmaps memory
	p := project.Find(r.dir)
	files, err := p.FindPytestFiles(".", true)
	for _, file := range files {
		source := chef.Source{File: file, Dir: r.dir, Roots: p.ListRoots(recipe, "", file, nil), Options: []string{chef.OptionDiscovered}}
		if suite, err := engine.Load(r.ctx, source); err == nil { // The tests of any other file count as not collected.
			for _, t := range suite.Tests {
				tests = append(tests, report.FormatTitle(filepath.ToSlash(file), t.Name))
			}
		}
	}
	return tests, err
}

func (r suiteRunner) newChefCommand(subcommand string, args ...string) *exec.Cmd {
	return r.newSuiteCommand(r.chefPath, slices.Concat([]string{subcommand, "--out", filepath.Join(r.scratchDir, "cases")}, args)...)
}

// runChefTest runs `chef test` with no saved cases. A processorTime other than zero interrupts it.
func (r suiteRunner) runChefTest(processorTime time.Duration, args ...string) ([]chef.Result, error) {
	if err := os.RemoveAll(filepath.Join(r.scratchDir, "cases")); err != nil {
		return nil, err
	}
	path := filepath.Join(r.scratchDir, "report.json")
	cmd := r.newChefCommand("test", slices.Concat(args, []string{"-j", "1", "--seed", "1", "--json", path}, r.extraFlags)...)
	var parsed struct{ Tests []chef.Result }
	err := readResult(path, func() ([]byte, error) {
		var output bytes.Buffer
		cmd.Stderr = &output
		if err := cmd.Start(); err != nil {
			return nil, err
		}
		ctx, cancel := context.WithCancel(r.ctx)
		defer cancel()
		if processorTime > 0 {
			go interruptAfter(ctx, cmd.Process, processorTime)
		}
		err := cmd.Wait()
		return output.Bytes(), err
	}, &parsed)
	return parsed.Tests, err
}

// search gives one test the budget in processor time. It returns a zero result if that ends before the test starts.
func (r suiteRunner) search(test string, flags ...string) (chef.Result, error) {
	results, err := r.runChefTest(r.budget, append(flags, test, "--time", suiteTimeout.String())...)
	return append(results, chef.Result{})[0], err
}

// interruptAfter signals a process once it has taken a processor time. With no /proc, real time stands in for that.
func interruptAfter(ctx context.Context, process *os.Process, processorTime time.Duration) {
	const tick, userField = 10 * time.Millisecond, 11 // of proc_pid_stat(5), counted from after the command's name
	for start := time.Now(); ctx.Err() == nil; time.Sleep(2 * tick) {
		used := time.Since(start)
		if stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", process.Pid)); err == nil {
			fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
			userTicks, _ := strconv.Atoi(fields[userField])
			systemTicks, _ := strconv.Atoi(fields[userField+1])
			used = time.Duration(userTicks+systemTicks) * tick
		}
		if used >= processorTime {
			_ = process.Signal(os.Interrupt)
			return
		}
	}
}

// readChefLines returns the executable lines of each file that the last search has loaded, and those that its cases run.
func (r suiteRunner) readChefLines() (executable, covered linesByFile, _ error) {
	path := filepath.Join(r.scratchDir, "lines.lcov")
	if err := os.RemoveAll(path); err != nil {
		return nil, nil, err
	}
	_ = r.newChefCommand("report", "--lcov", path).Run() // With no case, it writes nothing.
	data, _ := os.ReadFile(path)
	executable, covered = parseLCOV(string(data), r.dir)
	return executable, covered, nil
}

// parseLCOV takes the directory that relative paths start from.
func parseLCOV(tracefile, dir string) (executable, covered linesByFile) {
	executable, covered = linesByFile{}, linesByFile{}
	file := ""
	for record := range strings.Lines(tracefile) {
		var line, count int
		if name, isFile := strings.CutPrefix(strings.TrimSpace(record), "SF:"); isFile {
			file = (&project.Project{Dir: dir}).ToAbsolute(name)
		} else if _, err := fmt.Sscanf(record, "DA:%d,%d", &line, &count); err == nil {
			executable[file] = append(executable[file], line)
			if count > 0 {
				covered[file] = append(covered[file], line)
			}
		}
	}
	return executable, covered
}

// checkFinding reports whether a finding of the last search fails under real Hypothesis: with its example, or else in the
// export of its steps.
func (r suiteRunner) checkFinding(test string, f chef.Finding) (bool, error) {
	if index := slices.IndexFunc(f.Notes, func(note string) bool { return strings.HasPrefix(note, "@example(") }); index >= 0 && len(f.EarlierCalls) == 0 {
		result, err := r.runHypothesis(hypothesisRequest{Test: test, Seconds: 10 * r.budget.Seconds(), Example: f.Notes[index]})
		return result.Status == "failed" || result.Status == "timeout" && f.Kind == chef.KindHang, err
	}
	const exportFile, testsFailed = "exported_cases.py", 1
	defer os.Remove(filepath.Join(r.dir, exportFile)) //nolint:errcheck // the next export replaces it
	if output, err := r.newChefCommand("export", test, "-o", exportFile).CombinedOutput(); err != nil {
		return false, fmt.Errorf("%w: %.1000s", err, output)
	}
	cmd := r.newSuiteCommand(r.python, "-m", "pytest", "-oaddopts=", "-pno:cacheprovider", exportFile, "-k", store.GetCaseID(f.Case))
	output, _ := cmd.Output()
	return cmd.ProcessState.ExitCode() == testsFailed && (f.Kind != chef.KindError || bytes.Contains(output, []byte(f.Type))), nil
}
