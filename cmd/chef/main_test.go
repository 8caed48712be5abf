package main

import (
	"encoding/xml"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/chef-symex/chef/chef"
	"github.com/chef-symex/chef/internal/cache"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"chef": main})
}

// TestTranscripts runs testdata/*.txtar. Besides testscript's own commands, they have:
//
//	engines NAME...               builds the images that the transcript uses
//	stock NAME...                 sets $PYTHON, $BUSTED or $LUAROCKS to that tool; "symapi" copies that directory in
//	compile SOURCE FLAG...        compiles a file of C or Go to the module of the same name
//	strip MODULE                  drops its names and its DWARF
//	unhex FILE HEX...             writes a binary file
//	exits STATUS PROGRAM ARG...   runs a program, which must end with that status
//	signal INT|KILL TEXT ARG...   runs chef, and signals it once it has printed TEXT; INT must end it with status 130
//	capture NAME REGEXP           sets a variable to the first group's match in the last output
//	glob NAME PATTERN             sets a variable to the one file that matches
//	replace FILE OLD NEW          edits a file; OLD and NEW may hold Go's escapes
//	readme                        runs the examples of the README
//	xmltext FILE                  parses XML, and prints its attributes and text
func TestTranscripts(t *testing.T) {
	root, err := cache.Path()
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("CHEF_CACHE", root)
			env.Setenv("CHEF_SHOW", "1000") // a transcript checks the input of each finding
			env.Setenv("HOME", filepath.Join(env.WorkDir, "home"))
			// The directory above may be in some project.
			return os.Mkdir(filepath.Join(env.WorkDir, ".hg"), 0o777)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// A transcript's environment cannot build an image.
			"engines": func(ts *testscript.TestScript, _ bool, names []string) {
				for _, name := range names {
					engine, err := chef.Open(t.Context(), name, nil)
					ts.Check(err)
					ts.Check(engine.Close())
				}
			},
			"compile": compileProgram, "strip": stripModule, "unhex": writeHexFile, "readme": runReadme,
			"stock": provideStockTools, "exits": runExpectingStatus, "signal": sendSignal, "capture": captureOutput, "glob": globFile, "replace": replaceInFile, "xmltext": printXMLText,
		},
	})
}

func expectStatus(ts *testscript.TestScript, err error, expected string) {
	actual, exit := 0, new(exec.ExitError)
	if errors.As(err, &exit) {
		actual = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(actual) != expected {
		ts.Fatalf("exit status %d, expected %s", actual, expected)
	}
}

func runExpectingStatus(ts *testscript.TestScript, _ bool, args []string) {
	expectStatus(ts, ts.Exec(args[1], args[2:]...), args[0])
	if strings.Contains(ts.ReadFile("stderr"), "goroutine ") {
		ts.Fatalf("a Go stack trace reached the user")
	}
}

func sendSignal(ts *testscript.TestScript, _ bool, args []string) {
	out, err := os.Create(ts.MkAbs("signalled.txt"))
	ts.Check(err)
	cmd := exec.Command("chef", args[2:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.Env = ts.MkAbs("."), out, out, []string{"CHEF_CACHE=" + ts.Getenv("CHEF_CACHE")}
	ts.Check(errors.Join(cmd.Start(), out.Close()))
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	for !strings.Contains(ts.ReadFile(out.Name()), args[1]) {
		select {
		case err := <-ended:
			ts.Fatalf("chef ended before the signal (%v):\n%s", err, ts.ReadFile(out.Name()))
		case <-time.After(10 * time.Millisecond):
		}
	}
	ts.Check(cmd.Process.Signal(map[string]os.Signal{"INT": os.Interrupt, "KILL": os.Kill}[args[0]]))
	err = <-ended
	_, _ = ts.Stdout().Write([]byte(ts.ReadFile(out.Name())))
	expectStatus(ts, err, map[string]string{"INT": "130", "KILL": "-1"}[args[0]])
}

func captureOutput(ts *testscript.TestScript, _ bool, args []string) {
	match := regexp.MustCompile(args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
	if match == nil {
		ts.Fatalf("no match for %s", args[1])
	}
	ts.Setenv(args[0], match[1])
}

func globFile(ts *testscript.TestScript, _ bool, args []string) {
	matches, err := filepath.Glob(ts.MkAbs(args[1]))
	ts.Check(err)
	if len(matches) != 1 {
		ts.Fatalf("%s matches %q", args[1], matches)
	}
	ts.Setenv(args[0], matches[0])
}

func replaceInFile(ts *testscript.TestScript, _ bool, args []string) {
	unescape := func(s string) string {
		s, err := strconv.Unquote(`"` + strings.ReplaceAll(s, `"`, `\"`) + `"`)
		ts.Check(err)
		return s
	}
	content, old := ts.ReadFile(args[0]), unescape(args[1])
	if !strings.Contains(content, old) {
		ts.Fatalf("%s does not hold %q", args[0], old)
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.ReplaceAll(content, old, unescape(args[2]))), 0o666))
}

func printXMLText(ts *testscript.TestScript, _ bool, args []string) {
	type node struct {
		XMLName    xml.Name
		Attributes []xml.Attr `xml:",any,attr"`
		Text       string     `xml:",chardata"`
		Children   []node     `xml:",any"`
	}
	var show func(node) string
	show = func(n node) string {
		out := n.XMLName.Local
		for _, a := range n.Attributes {
			out += " " + a.Name.Local + "=" + a.Value
		}
		out += "\n" + strings.TrimSpace(n.Text) + "\n"
		for _, child := range n.Children {
			out += show(child)
		}
		return out
	}
	var root node
	ts.Check(xml.Unmarshal([]byte(ts.ReadFile(args[0])), &root))
	_, _ = ts.Stdout().Write([]byte(show(root)))
}
