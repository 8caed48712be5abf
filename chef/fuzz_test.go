package chef

import (
	"encoding/json"
	"testing"

	"github.com/chef-symex/chef/chef/host"
	"github.com/chef-symex/chef/hltree"
	"github.com/chef-symex/chef/interp/image"
)

// FuzzReplies reads one text as each reply that has a structure. The code under test can forge any of them.
func FuzzReplies(f *testing.F) {
	f.Add([]byte(`{"stack": [{"file": "/chef/lib/a.py", "line": 1}, {"file": "/project/b.py"}, {"file": "<string>"}]}`), uint64(0))
	f.Add([]byte(`{"files": [{"file": "a.lua", "functions": [{"pc": "16", "line": 1, "spans": [4, 1, 8, 2]}]}]}`), uint64(21<<8))
	f.Add([]byte(`{"files": [{"functions": [null]}]}`), uint64(0))
	suite := &Suite{engine: &Engine{image: &image.Image{Library: "/library"}}, layout: &layout{baseDirs: []string{"/project", guestLibrary}}}
	suite.initialHost = host.New(host.Config{})
	f.Fuzz(func(t *testing.T, data []byte, pc uint64) {
		var r reply
		if json.Unmarshal(data, &r) == nil {
			for i, frame := range suite.resolvePaths(r.Stack) {
				if len(frame.File) > len(r.Stack[i].File) {
					t.Errorf("%q is shortened to %q", r.Stack[i].File, frame.File)
				}
			}
		}
		m := sourceMap{suite: suite}
		if m.parseReply(data) != nil {
			return
		}
		if found, line := m.findLine(hltree.PC(pc)); found != nil && found.Top == 0 && line > 0 && found.file.Lines[line] == nil {
			t.Errorf("line %d ran, and is not executable", line)
		}
	})
}
