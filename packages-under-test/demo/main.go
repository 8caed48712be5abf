// Command demo checks the JSON report of "make demo": it succeeds if Chef made xlrd raise at least four
// types of exception other than XLRDError, as many as the Chef paper did.
//
//	go run ./packages-under-test/demo REPORT
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
)

const minTypeCount = 4

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: demo REPORT")
	}
	report, err := os.ReadFile(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	summary, err := checkReport(report)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(summary)
}

func checkReport(report []byte) (string, error) {
	var parsed struct {
		Tests []struct {
			Findings []struct{ Kind, Type string }
		}
	}
	if err := json.Unmarshal(report, &parsed); err != nil {
		return "", fmt.Errorf("cannot read the report: %w", err)
	}
	var types []string
	for _, test := range parsed.Tests {
		for _, finding := range test.Findings {
			if finding.Kind == "error" && !strings.HasSuffix(finding.Type, "XLRDError") {
				types = append(types, finding.Type)
			}
		}
	}
	slices.Sort(types)
	types = slices.Compact(types)
	if len(types) < minTypeCount {
		return "", fmt.Errorf("the demo needs %d undocumented exception types, and found %d: %v", minTypeCount, len(types), types)
	}
	return fmt.Sprintf("Found %d undocumented exception types in xlrd: %s.", len(types), strings.Join(types, ", ")), nil
}
