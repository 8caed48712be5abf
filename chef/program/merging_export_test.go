package program

import "github.com/chef-symex/chef/chef/target"

// ObservePaths sets a function that sees each path, which may be merged from several.
func (o *Options) ObservePaths(onPath func(target.Path)) { o.onPath = onPath }
