// Command roots fetches packages under test, and prints their import roots, one a line.
//
//	go run ./packages-under-test/roots [PACKAGE...]
//
// With no argument it takes every package.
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
	names := os.Args[1:]
	if len(names) == 0 {
		for _, p := range packages.ListAll() {
			names = append(names, p.Name)
		}
	}
	for _, name := range names {
		roots, err := packages.FetchRoots(context.Background(), name)
		if err != nil {
			log.Fatal(err)
		}
		for _, root := range roots {
			fmt.Println(root)
		}
	}
}
