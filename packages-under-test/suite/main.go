// Command suite unpacks a fresh copy of a pinned Hypothesis suite into bin/suites, and prints its directory.
//
//	cd "$(go run ./packages-under-test/suite attrs)" && chef test --total-time 1m
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	packages "github.com/chef-symex/chef/packages-under-test"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: suite NAME")
	}
	suite, err := packages.FindSuite(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	dir, err := suite.Unpack(context.Background(), "bin/suites")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(dir)
}
