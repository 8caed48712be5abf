package chef

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/chef-symex/chef/chef/host"
	"github.com/chef-symex/chef/chef/target"
)

// SuiteReplica is plain data from which another machine loads the same suite, given the files of its roots.
type SuiteReplica struct {
	// Image identifies the build of the engine.
	Engine, Image string
	Source        Source
	// Config has no mounts, and a replica with no files.
	Config       host.Config
	LoadRequest  []string
	GrowRequests [][]string
	IsScript     bool
	LibraryDir   string
	BaseDirs     []string
}

// GetSuite returns the loaded file and the index of a result of [Suite.GetTarget]. The suite is not set up.
func GetSuite(t target.Target) (_ *Suite, test int) {
	concrete := t.(testTarget)
	return cmp.Or(concrete.suite.parent, concrete.suite), concrete.index
}

// GetImageName returns a name that is equal for two engines only if they were built from the same inputs.
func (e *Engine) GetImageName() string { return filepath.Base(e.image.Dir) }

// Replicate describes the suite for [Engine.LoadReplica].
func (s *Suite) Replicate() SuiteReplica {
	machine := s.initialHost.DescribeMachine()
	for _, mount := range s.config.Mounts {
		if mount.Guest != guestLibrary && mount.Guest != guestCache && !slices.Contains(machine.Roots, mount.Guest) {
			machine.Roots = append(machine.Roots, mount.Guest)
		}
	}
	config := s.config
	config.Mounts, config.Substitutes, config.Replica = nil, nil, &machine
	return SuiteReplica{
		Engine: s.engine.Name(), Image: s.engine.GetImageName(), Source: s.source, Config: config, LoadRequest: s.loadRequest,
		GrowRequests: s.growRequests, IsScript: s.isScript, LibraryDir: s.libraryDir, BaseDirs: s.baseDirs,
	}
}

// WalkRoot is [host.State.WalkMount], for one of the roots of the suite's replica.
func (s *Suite) WalkRoot(root string, visit func(host.MountedFile) bool) {
	s.initialHost.WalkMount(root, visit)
}

// LoadReplica loads a suite of another machine. The result does not depend on this machine, so the states of a search
// can move between any two that load the same replica. contentDir has the content of files, and bytecodeDir is an empty
// directory that must outlive the suite.
func (e *Engine) LoadReplica(ctx context.Context, r SuiteReplica, files []host.File, contentDir, bytecodeDir string) (*Suite, error) {
	if r.Image != e.GetImageName() {
		return nil, &UsageError{Message: fmt.Sprintf("the test was loaded on the image %s, and this machine has %s", r.Image, e.GetImageName())}
	}
	l := &layout{loadRequest: r.LoadRequest, isScript: r.IsScript, libraryDir: r.LibraryDir}
	l.addConfiguration(r.Source)
	machine := *r.Config.Replica
	machine.Files, machine.ContentDir = files, contentDir
	l.config, l.baseDirs = r.Config, r.BaseDirs
	l.config.Replica = &machine
	l.config.Mounts = []host.Mount{{Guest: guestLibrary, Host: e.image.Library}, {Guest: guestCache, Host: bytecodeDir}}
	l.config.Substitutes = listShippedZones(e.image.Library)
	s := &Suite{layout: l, engine: e, source: r.Source, growRequests: r.GrowRequests}
	if err := s.loadClean(ctx); err != nil {
		return nil, s.blameOmittedFile(err)
	}
	if isSaved, err := s.clean.Host.Save(guestCache, bytecodeDir); !isSaved || err != nil {
		return s, err
	}
	return s, s.blameOmittedFile(s.loadClean(ctx))
}

// SetUpReplica is [Suite.SetUp] for a result of [Engine.LoadReplica]. name is that of the test on the user's machine.
func (s *Suite) SetUpReplica(ctx context.Context, test int, name string) (*Suite, error) {
	if test >= len(s.Tests) || s.Tests[test].Name != name {
		return nil, s.blameOmittedFile(&UsageError{Message: "the file has other tests than on the client"})
	}
	derived, err := s.SetUp(ctx, test)
	return derived, s.blameOmittedFile(err)
}

// blameOmittedFile turns a load error or a skip into a limit, as the user's machine had neither.
func (s *Suite) blameOmittedFile(err error) error {
	if !isSkip(err) && !errors.As(err, new(*UsageError)) {
		return err
	}
	return &UsageError{Message: err.Error(), Limit: cmp.Or(s.loadObservations.OmittedFile, "a file that was not uploaded")}
}

// HashCleanState returns a hash of the guest's memory and globals after loading.
func (s *Suite) HashCleanState() string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%x %x", sha256.Sum256(s.clean.GetMemory()), s.clean.Globals)))
}
