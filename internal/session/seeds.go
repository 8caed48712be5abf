package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/docker/go-units"

	"github.com/chef-symex/chef/chef"
	"github.com/chef-symex/chef/chef/host"
	"github.com/chef-symex/chef/chef/input"
	"github.com/chef-symex/chef/chef/program"
	"github.com/chef-symex/chef/chef/search"
	"github.com/chef-symex/chef/internal/project"
	"github.com/chef-symex/chef/internal/report"
	"github.com/chef-symex/chef/internal/samples"
)

// seedFiles is the content of sample files and of dictionaries.
type seedFiles struct {
	samples []samples.File
	tokens  [][]byte
}

// readSeedFiles returns base, and after it the files at these paths. It fails on a file that canRead rejects.
func (s *Session) readSeedFiles(base seedFiles, corpusPaths, dictionaryPaths []string, canRead func(path string) bool) (seedFiles, error) {
	const outsideFormat = "the test names %s, which is outside the project and the import roots; pass it with %s"
	all := seedFiles{slices.Clone(base.samples), slices.Clone(base.tokens)}
	for _, path := range corpusPaths {
		files, err := samples.List(path, chef.MaxSampleSize)
		if err != nil {
			return all, UsageErrorf("cannot read the corpus: %v", err)
		}
		for _, file := range files {
			if !canRead(cmp.Or(file.ArchivePath, file.Path)) {
				return all, UsageErrorf(outsideFormat, file.Path, "--corpus")
			}
		}
		all.samples = append(all.samples, files...)
	}
	if err := s.checkSampleMemory(all.samples); err != nil {
		return all, err
	}
	if err := samples.Load(all.samples[len(base.samples):]); err != nil {
		return all, UsageErrorf("cannot read the corpus: %v", err)
	}
	for _, path := range dictionaryPaths {
		if project.IsFile(path) && !canRead(path) {
			return all, UsageErrorf(outsideFormat, path, "--dict")
		}
		tokens, err := samples.ReadDictionary(path)
		if err != nil {
			return all, UsageErrorf("cannot read the dictionary: %v", err)
		}
		all.tokens = append(all.tokens, tokens...)
	}
	return all, nil
}

// checkSampleMemory refuses samples that a search cannot hold within --max-memory.
func (s *Session) checkSampleMemory(files []samples.File) error {
	var largest, total int64
	for _, file := range files {
		largest, total = max(largest, file.Size), total+file.Size
	}
	limit, needed := s.settings.Options.WithDefaults().MaxMemory, search.GetMinMemory(largest, total)
	if needed <= limit {
		return nil
	}
	return UsageErrorf("the corpus needs --max-memory %dMiB, and the limit is %dMiB: it has %s in %s, and the largest has %s",
		needed>>20+1, limit>>20, units.BytesSize(float64(total)), report.FormatCount(len(files), "sample"), units.BytesSize(float64(largest)))
}

// prepareSeedFiles creates the directory of --write-corpus, which --corpus may name too, and reads --corpus and --dict.
func (s *Session) prepareSeedFiles() (err error) {
	if directory := s.settings.OutputCorpusDir; directory != "" {
		if err := os.MkdirAll(directory, 0o777); err != nil {
			return UsageErrorf("--write-corpus: %v", err)
		}
	}
	s.seedFiles, err = s.readSeedFiles(seedFiles{}, s.settings.CorpusPaths, s.settings.DictionaryPaths, func(string) bool { return true })
	if err == nil && len(s.settings.CorpusPaths) > 0 && len(s.seedFiles.samples) == 0 && s.settings.OutputCorpusDir == "" {
		s.Console.PrintNote("--corpus has no sample files, so the search starts without them.")
	}
	return err
}

// seeds is what the search of one test starts from, besides its cases.
type seeds struct {
	inputs []input.Packed
	tokens [][]byte
	// notes say which samples apply.
	notes []string
	// err is why the test cannot be searched.
	err error
}

// addSample adds the input of a sample, or else a note that names it.
func (s *seeds) addSample(file samples.File, encoded chef.EncodedSample) {
	if encoded.Input == nil {
		s.notes = append(s.notes, fmt.Sprintf("Left out the sample %s: %s.", file.Path, encoded.Mismatch))
	} else {
		s.inputs = append(s.inputs, encoded.Input)
	}
}

// loadSeeds reads and encodes the samples of a test. That may change the suite, so none of its tests may be running.
func (s *Session) loadSeeds(ctx context.Context, t Test) (loaded seeds) {
	canRead := func(path string) bool { return t.Suite.CanRead(s.project.ToAbsolute(path)) }
	files, err := s.readSeedFiles(s.seedFiles, t.resolvePaths(t.CorpusPaths), t.resolvePaths(t.DictionaryPaths), canRead)
	loaded.tokens = files.tokens
	switch {
	case err != nil:
		return seeds{err: err}
	case t.SampleParameter == "" && len(t.CorpusPaths) > 0:
		return seeds{err: UsageErrorf("the test names a corpus, but none of its parameters takes text or bytes")}
	case t.SampleParameter == "" && (len(files.samples) > 0 || s.settings.OutputCorpusDir != ""):
		loaded.notes = []string{"Sample files do not apply to this test: none of its parameters takes text or bytes."}
		return loaded
	case len(files.samples) == 0:
		return loaded
	}
	var contents [][]byte
	for _, file := range files.samples {
		contents = append(contents, file.Data)
	}
	var encoded []chef.EncodedSample
	encoded, loaded.err = t.Suite.EncodeSamples(ctx, t.Index, contents)
	for i, sample := range encoded {
		loaded.addSample(files.samples[i], sample)
	}
	if len(t.Parameters) > 1 && len(loaded.inputs) > 0 {
		loaded.notes = append(loaded.notes, fmt.Sprintf("Starting from %s for %s, with the simplest values of the other parameters.",
			report.FormatCount(len(loaded.inputs), "sample"), t.SampleParameter))
	}
	return loaded
}

// resolvePaths turns the paths that a test names into paths of this machine.
func (t Test) resolvePaths(paths []string) (resolved []string) {
	for _, path := range paths {
		if path = filepath.Clean(host.ToHostPath(path)); !filepath.IsAbs(path) {
			path = filepath.Join(filepath.Dir(t.Target.File), path)
		}
		resolved = append(resolved, path)
	}
	return resolved
}

// loadProgramSeeds makes each sample a standard input. That grows to fit them, unless its size is given.
func (s *Session) loadProgramSeeds(options *program.Options) (loaded seeds) {
	if !s.settings.IsOnCommandLine("stdin-size") {
		for _, file := range s.seedFiles.samples {
			options.FitStdin(len(file.Data))
		}
	}
	for _, file := range s.seedFiles.samples {
		mismatch := fmt.Sprintf("its length is %d, and the standard input has up to %d bytes", len(file.Data), options.StdinSize)
		loaded.addSample(file, chef.EncodedSample{Input: options.Encode(nil, file.Data).Pack(), Mismatch: mismatch})
	}
	loaded.tokens = s.seedFiles.tokens
	return loaded
}

// getFindingPrefix returns the start of the name that libFuzzer gives to the file of a finding.
func getFindingPrefix(f chef.Finding) string {
	return cmp.Or(map[string]string{chef.KindHang: "timeout-", chef.KindMemory: "oom-"}[f.Kind], "crash-")
}

// writeCorpus adds the findings and the other cases of a result to --write-corpus. extract returns the content of a
// case's file, or nil if it has none.
func (s *Session) writeCorpus(r *chef.Result, extract func(chef.Case) ([]byte, error)) error {
	isWritten := map[string]bool{}
	write := func(prefix string, c chef.Case) error {
		if isWritten[c.GetKey()] {
			return nil
		}
		isWritten[c.GetKey()] = true
		data, err := extract(c)
		if data == nil || err != nil {
			return err
		}
		return samples.Write(s.settings.OutputCorpusDir, prefix, data)
	}
	var err error
	for _, f := range r.Findings {
		err = cmp.Or(err, write(getFindingPrefix(f), f.Case))
	}
	for _, c := range r.Cases {
		err = cmp.Or(err, write("", c))
	}
	if err != nil {
		return UsageErrorf("--write-corpus: %v", err)
	}
	return nil
}

// writeTestCorpus is writeCorpus for a test. It does its work after an interrupt too.
func (s *Session) writeTestCorpus(ctx context.Context, t Test, r *chef.Result) error {
	if s.settings.OutputCorpusDir == "" || t.SampleParameter == "" {
		return nil
	}
	ctx = context.WithoutCancel(ctx)
	runner, err := t.Suite.Runner(ctx, t.Index, 0)
	if err != nil {
		return err
	}
	defer runner.Close() //nolint:errcheck // it only unmaps memory
	return s.writeCorpus(r, func(c chef.Case) ([]byte, error) {
		data, err := runner.ExtractSample(ctx, c.Args)
		if errors.As(err, new(*chef.UsageError)) { // the test failed as it drew the arguments
			return nil, nil
		}
		return data, err
	})
}

// writeProgramCorpus is writeCorpus for a program, whose samples are its standard inputs.
func (s *Session) writeProgramCorpus(r *chef.Result) error {
	if s.settings.OutputCorpusDir == "" {
		return nil
	}
	return s.writeCorpus(r, func(c chef.Case) ([]byte, error) {
		in, err := program.ParseInput(c)
		return append([]byte{}, in.Stdin...), err
	})
}
