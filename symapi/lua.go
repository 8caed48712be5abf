package symapi

import "embed"

// Lua holds lua/chef.lua, the module that tests require, and in lua/chef the driver that all Lua engines share.
//
//go:embed lua/chef.lua lua/chef
var Lua embed.FS
