//go:build wasip1

package driver

import chef "github.com/chef-symex/chef/symapi/go"

// A `where` request finds Go stopped at any instruction, where it can neither grow its stack nor allocate.
// So the reply is built on a stack of its own, in a static buffer.

var (
	spareStack      [2048]uint64
	wasWhereRequest bool
)

// callOnSpareStack calls replyToWhere.
func callOnSpareStack()

func replyToWhere() {
	const where = "where\x00"
	var request [len(where)]byte
	wasWhereRequest = chef.Request(request[:]) == len(where) && string(request[:]) == where
	if wasWhereRequest {
		chef.Reply(Interpreter.Running.format(`{"stack":[`, "]}"))
	}
}
