// Command build compiles the utilities of the benchmark, and prints their directory.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/chef-symex/chef/bench/utilities"
)

func main() {
	log.SetFlags(0)
	dir, err := utilities.Build(context.Background(), os.Stderr)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(dir)
}
