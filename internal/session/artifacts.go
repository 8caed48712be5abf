package session

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/chef-symex/chef/chef"
	"github.com/chef-symex/chef/internal/samples"
	"github.com/chef-symex/chef/internal/text"
)

// writeArtifacts writes each finding of an Atheris harness as one file for each call, and prints the command that
// reproduces it under Atheris. It does its work after an interrupt too.
func (s *Session) writeArtifacts(ctx context.Context, t Test, r *chef.Result) error {
	if !t.IsHarness || len(r.Findings) == 0 {
		return nil
	}
	ctx = context.WithoutCancel(ctx)
	runner, err := t.Suite.Runner(ctx, t.Index, 0)
	if err != nil {
		return err
	}
	defer runner.Close() //nolint:errcheck // it only unmaps memory
	for _, f := range r.Findings {
		command := []string{"python", FormatPathArg(t.Target.File)}
		if f.HashSeed != nil {
			command = slices.Insert(command, 0, "env", fmt.Sprint("PYTHONHASHSEED=", *f.HashSeed))
		}
		for _, args := range slices.Concat(f.EarlierCalls, [][]string{f.Args}) {
			data, err := runner.ExtractSample(ctx, args)
			if err != nil {
				return err
			}
			path, err := s.store.WriteLocal(filepath.Join("artifacts", samples.FormatName(getFindingPrefix(f), data)), data)
			if err != nil {
				return UsageErrorf("cannot write the file of a finding (--out chooses its directory): %v", err)
			}
			command = append(command, FormatPathArg(path))
		}
		s.Console.Print(fmt.Sprintf("To reproduce %s under Atheris: %s", f.Type, text.FormatCommand(command...)))
	}
	return nil
}
