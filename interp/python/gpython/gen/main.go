// Gen writes the table of the names that stock CPython has, to the file that its argument names.
package main

import (
	"context"
	_ "embed"
	"log"
	"os"

	"github.com/chef-symex/chef/internal/command"
	"github.com/chef-symex/chef/internal/fetch"
)

//go:embed names.py
var script string

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: gen FILE")
	}
	ctx := context.Background()
	python, err := fetch.Tool(ctx, fetch.Python, os.Stderr)
	if err != nil {
		log.Fatal(err)
	}
	table, err := command.Output(ctx, "", nil, python, "-I", "-c", script)
	if err == nil {
		err = os.WriteFile(os.Args[1], []byte(table), 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}
