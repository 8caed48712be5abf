package main

import (
	"os"
	"regexp"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

var (
	fencedBlock = regexp.MustCompile("(?ms)^```(\\w+)\n(.*?)^```$")
	namedFile   = regexp.MustCompile(`^(?:#|--) (\S+)\n`)
)

// runReadme writes the README's blocks that start with a file's name, and runs its console blocks. The lines that they show
// must be in the output in that order, with any text for an ellipsis.
func runReadme(ts *testscript.TestScript, _ bool, _ []string) {
	page, err := os.ReadFile("../../README.md")
	ts.Check(err)
	for _, block := range fencedBlock.FindAllStringSubmatch(string(page), -1) {
		if name := namedFile.FindStringSubmatch(block[2]); name != nil {
			ts.Check(os.WriteFile(ts.MkAbs(name[1]), []byte(block[2]), 0o666))
		} else if block[1] == "console" {
			for _, run := range strings.Split("\n"+block[2], "\n$ ")[1:] {
				runShown(ts, strings.Split(strings.TrimSpace(run), "\n"))
			}
		}
	}
}

func runShown(ts *testscript.TestScript, lines []string) {
	words, status := strings.Fields(lines[0]), "0"
	if strings.HasSuffix(lines[0], " -x") {
		status = "1"
	}
	runExpectingStatus(ts, false, append([]string{status}, words...))
	pattern := "(?ms)"
	for _, line := range lines[1:] {
		pattern += "^" + strings.ReplaceAll(regexp.QuoteMeta(line), "…", ".*?") + "$.*"
	}
	if !regexp.MustCompile(pattern).MatchString(ts.ReadFile("stdout")) {
		ts.Fatalf("the output of %q is not what the README shows", lines[0])
	}
}
