package smt

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/chef-symex/chef/internal/fetch"
)

const (
	// resourceLimit counts work and not time, so the results do not depend on the machine's load.
	resourceLimit = "rlimit=1000000"
	// timeout stops z3 after 20 seconds, as resourceLimit does not count all its work.
	timeout      = "-T:20"
	checkCommand = "(check-sat-using (then simplify solve-eqs simplify fpa2bv simplify bit-blast smt))\n(reset)\n"
	// maxFloats bounds the float operations of a script, as z3 does not count bit-blasting them against resourceLimit.
	maxFloats = 12
	// maxBytes excludes the scripts with Unicode's tables, which take many seconds each.
	maxBytes = 200_000
)

// CheckSat returns z3's result for each script: "sat", "unsat" or "unknown".
func CheckSat(t *testing.T, scripts []string) []string {
	t.Helper()
	z3, err := fetch.Tool(t.Context(), fetch.Z3, os.Stderr)
	if err != nil {
		t.Fatal(err)
	}
	var queries strings.Builder
	for _, script := range scripts {
		if strings.Count(script, "fp.to_ieee_bv") > maxFloats || len(script) > maxBytes {
			queries.WriteString("(echo \"unknown\")\n")
		} else {
			queries.WriteString(script + checkCommand)
		}
	}
	command := exec.CommandContext(t.Context(), z3, "-in", resourceLimit, timeout)
	command.Stdin = strings.NewReader(queries.String())
	output, err := command.CombinedOutput()
	results := strings.Fields(string(output))
	if timeoutIndex := slices.Index(results, "timeout"); timeoutIndex >= 0 {
		results[timeoutIndex] = "unknown"
		if timeoutIndex+1 < len(scripts) {
			results = append(results[:timeoutIndex+1], CheckSat(t, scripts[timeoutIndex+1:])...)
		}
		results, err = results[:len(scripts)], nil
	}
	if err != nil || len(results) != len(scripts) {
		t.Fatalf("z3 returned %d results for %d scripts: %v\n%.2000s", len(results), len(scripts), err, output)
	}
	return results
}
