// Package host is the operating system that a guest sees: a sandboxed implementation of WASI preview 1.
//
// A [State] is a deterministic function of its [Config], the mounted directories and the calls made to it.
// It is part of a guest's state, so it is cloned with every snapshot and fork. Both executors
// call it through [Lookup], and pass it their [Memory].
//
// The file system is a tree of immutable inodes, read lazily from the host and shared by all clones,
// under an overlay that holds the current version of each inode that the guest has changed.
package host

import (
	"maps"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"

	"github.com/chef-symex/chef/chef/guest"
)

// Limits of a State.
const (
	MaxOutput   = 1 << 20   // bytes kept of stdout, and of stderr
	MaxOverlay  = 64 << 20  // bytes in the overlay
	MaxHostFile = 256 << 20 // bytes in a host file that the guest opens
	MaxOpen     = 1024      // descriptors
)

// Mount makes the directory Host visible, read-only, at the absolute path Guest.
type Mount struct{ Guest, Host string }

// Config is the guest's entire environment.
type Config struct {
	Mounts []Mount
	// Substitutes are mounts that replace a system directory. The host's directory may have more entries, so the
	// lookup of a missing one is checked as for a path outside the mounts.
	Substitutes []Mount
	Args        []string
	Env         []string // NAME=value
	Stdin       Data
	Seed        uint64
	// Start, if set, is the first value of the real-time clock.
	Start time.Time
	// Home, if set, is the guest path of a directory that exists even outside the mounts, where it is empty. It also
	// enables the check of whether a path outside the mounts exists on the host.
	Home string
	// HasHostZone makes the host's time zone the default, which is otherwise UTC, and shows its /etc/localtime.
	HasHostZone bool
	// Replica, if set, adds the files of another machine, and answers for that machine what is outside the sandbox.
	Replica *Replica

	missingPaths   *pathLog
	hashSeed       uint32
	isSimulation   bool
	epoch          uint64 // the first value of the real-time clock, in nanoseconds
	bounds         *Bounds
	symbolicInputs *symbolicInputs
}

// State is the host's side of one guest. Many goroutines may clone it, as long as none makes a call on it.
type State struct {
	// generation tags the parts that only this State refers to, and that it may therefore modify in place.
	generation *generation

	config *Config
	root   *inode

	elapsed uint64 // nanoseconds on the virtual clock
	random  rand.PCG

	exited bool
	status uint32

	stdinRead      int64
	stdout, stderr content

	descriptors      []descriptor // a closed one has no inode
	descriptorsOwner *generation

	overlay      map[*inode]*node
	overlayOwner *generation
	overlayBytes int64
	lastNumber   uint64

	// lastStatted is the file whose status the guest has read last.
	lastStatted  *inode
	filesOpened  int
	observations guest.Observations
}

// generation is the ownership token of a State between two calls of Clone.
type generation struct{ ended atomic.Bool }

// New returns the state of a guest that has not started. It accesses no host file.
// A mount whose directory cannot be read is empty.
func New(config Config) *State {
	config.epoch, config.missingPaths = defaultEpoch, &pathLog{}
	if !config.Start.IsZero() {
		config.epoch = uint64(config.Start.UnixNano())
	}
	s := &State{
		generation: &generation{},
		config:     &config,
		root:       mountAll(config),
		random:     *rand.NewPCG(config.Seed, 0),
	}
	s.descriptors = []descriptor{
		{inode: stdin, rights: rightRead},
		{inode: stdout, rights: rightWrite},
		{inode: stderr, rights: rightWrite},
		{inode: s.root, rights: allRights, preopened: true},
	}
	return s
}

// Clone returns an independent copy, in constant time.
func (s *State) Clone() *State {
	if !s.generation.ended.Load() {
		s.generation.ended.Store(true)
	}
	clone := *s
	return &clone
}

// getGeneration returns the generation of the parts that s may modify in place.
func (s *State) getGeneration() *generation {
	if s.generation.ended.Load() {
		s.generation = &generation{}
	}
	return s.generation
}

func (s *State) editDescriptors() {
	if owner := s.getGeneration(); s.descriptorsOwner != owner {
		s.descriptors, s.descriptorsOwner = slices.Clone(s.descriptors), owner
	}
}

func (s *State) editOverlay() {
	if owner := s.getGeneration(); s.overlayOwner != owner {
		s.overlay, s.overlayOwner = cloneMap(s.overlay), owner
	}
}

func cloneMap[K comparable, V any](m map[K]V) map[K]V {
	if m == nil {
		return map[K]V{}
	}
	return maps.Clone(m)
}

// Exited returns the status that the guest passed to proc_exit, if it called that.
func (s *State) Exited() (status uint32, exited bool) { return s.status, s.exited }

// Stdout returns a copy of the first MaxOutput bytes of standard output.
func (s *State) Stdout() Data { return s.stdout.read(0, MaxOutput) }

// Stderr returns a copy of the first MaxOutput bytes of standard error.
func (s *State) Stderr() Data { return s.stderr.read(0, MaxOutput) }

// ClearOutput discards what was written to standard output and standard error.
func (s *State) ClearOutput() { s.stdout, s.stderr = content{}, content{} }

// FilesOpened returns how many times the guest has opened a host file, including before s was cloned.
func (s *State) FilesOpened() int { return s.filesOpened }
