rockspec_format = "3.0"
package = "chef-symex"
version = "0.1.0-1"
source = {url = "git+https://github.com/chef-symex/chef.git", tag = "v0.1.0", dir = "chef/symapi/lua"}
description = {
  summary = "Declare symbolic tests for Chef, and run their examples and saved cases under busted",
  license = "MIT",
}
-- busted needs both of these too.
dependencies = {"lua >= 5.1", "dkjson", "luafilesystem"}
-- The other modules run only inside Chef's own interpreters.
build = {
  type = "builtin",
  modules = {
    ["chef"] = "chef.lua",
    ["chef.allocation"] = "chef/allocation.lua",
    ["chef.blocks"] = "chef/blocks.lua",
    ["chef.busted"] = "chef/busted.lua",
    ["chef.combinators"] = "chef/combinators.lua",
    ["chef.conversion"] = "chef/conversion.lua",
    ["chef.encoding"] = "chef/encoding.lua",
    ["chef.errors"] = "chef/errors.lua",
    ["chef.growth"] = "chef/growth.lua",
    ["chef.guard"] = "chef/guard.lua",
    ["chef.inputs"] = "chef/inputs.lua",
    ["chef.isolation"] = "chef/isolation.lua",
    ["chef.literal"] = "chef/literal.lua",
    ["chef.native"] = "chef/native.lua",
    ["chef.rejections"] = "chef/rejections.lua",
    ["chef.replay"] = "chef/replay.lua",
    ["chef.samples"] = "chef/samples.lua",
    ["chef.saved"] = "chef/saved.lua",
    ["chef.shuffle"] = "chef/shuffle.lua",
    ["chef.snapshot"] = "chef/snapshot.lua",
    ["chef.spec"] = "chef/spec.lua",
    ["chef.text_search"] = "chef/text_search.lua",
  },
}
