// Command chef finds the inputs on which Python and Lua code fails. docs/commands.md is its manual.
package main

import "github.com/chef-symex/chef/internal/cli"

func main() { cli.Main() }
