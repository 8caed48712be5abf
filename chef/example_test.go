package chef_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/chef-symex/chef/chef"
)

func Example() {
	ctx := context.Background()
	engine, err := chef.Open(ctx, "lua5.4", os.Stderr)
	if err != nil {
		log.Fatal(err)
	}
	defer engine.Close() //nolint:errcheck // it only frees memory

	suite, err := engine.Load(ctx, chef.Source{Dir: "testdata/search", File: "header_test.lua"})
	if err != nil {
		log.Fatal(err)
	}
	for i, test := range suite.Tests {
		result, err := suite.Explore(ctx, i, chef.Options{})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s %s: %d paths, %s\n", test.Name, result.Status, result.HLPaths, result.Reason)
		for _, finding := range result.Findings {
			location := finding.Stack[len(finding.Stack)-1]
			fmt.Printf("%s at %s:%d on %s\n", finding.Kind, location.File, location.Line, finding.Args[0])
		}
	}
	// Output:
	// header failed: 2 paths, exhausted
	// error at header_test.lua:6 on "Age:"
}
