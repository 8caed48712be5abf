package symapi

import "embed"

// Go holds what interpreters written in Go use of the package in go/.
//
//go:embed go/branchless.go go/chef.go go/imports_*.go
var Go embed.FS
