package host

import (
	"math/rand/v2"
	"os"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/chef-symex/chef/chef/guest"
)

// The sandbox models only a part of the user's machine. This file records where a guest depends on the rest, and,
// in a simulation, lets such an operation succeed with a symbolic result.

// Drawer is a Memory that can make symbolic data. With any other Memory, a simulated file is empty.
type Drawer interface {
	// DrawText returns up to maxLength symbolic ASCII characters.
	DrawText(maxLength int) Data
}

// simulatedFileBytes is the maximum size of a simulated file.
const simulatedFileBytes = 32

// GetObservations returns what the guest has depended on since the last call of TakeObservations.
func (s *State) GetObservations() guest.Observations { return s.observations }

// TakeObservations returns the observations and clears them.
func (s *State) TakeObservations() guest.Observations {
	taken := s.observations
	s.observations = guest.Observations{}
	return taken
}

// WithHashSeed returns a clone in which the guest call hash_seed returns seed.
func (s *State) WithHashSeed(seed uint32) *State {
	clone, config := s.Clone(), *s.config
	config.hashSeed = seed
	clone.config = &config
	return clone
}

// StartSimulation returns a clone in which unmodeled operations succeed, and whose clock starts at unixNanoseconds.
func (s *State) StartSimulation(unixNanoseconds int64) *State {
	clone, config := s.Clone(), *s.config
	config.isSimulation, config.epoch = true, uint64(unixNanoseconds)
	clone.config = &config
	return clone
}

// recordUnmodeled records an unmodeled operation, and reports whether to simulate it.
func (s *State) recordUnmodeled(name string) bool {
	s.observations.Add(guest.Observations{Unmodeled: name})
	return s.config.isSimulation
}

// The guest calls below return a plain number instead of an errno.

func callUnmodeled(s *State, m Memory, a []uint64) errno {
	name, _ := m.Read(uint32(a[0]), uint32(a[1]))
	if string(name) == guest.Clock {
		s.observations.DependsOnClock = true
		return 0
	}
	return toErrno(s.recordUnmodeled(string(name)))
}

func callUnsetVariable(s *State, m Memory, a []uint64) errno {
	name, _ := m.Load(uint32(a[0]), uint32(a[1]))
	if name.Symbols != nil {
		s.recordUnmodeled("an environment variable that the input names")
		return 0
	}
	if !s.hasVariable(string(name.Bytes)) || s.isPassedVariable(string(name.Bytes)) {
		return 0
	}
	operation := "the environment variable " + string(name.Bytes)
	s.observations.Add(guest.Observations{UserVariable: operation})
	return toErrno(s.recordUnmodeled(operation))
}

func (s *State) isPassedVariable(name string) bool {
	return slices.ContainsFunc(s.config.Env, func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
}

// callUnsetVariableName stores the name at an index of those that the user's environment has and the sandbox's lacks, and
// returns its length, or 0 past the last. It returns -1 outside a simulation, for a replica, and if the name does not fit.
func callUnsetVariableName(s *State, m Memory, a []uint64) errno {
	const unknown = ^errno(0)
	if !s.config.isSimulation || s.config.Replica != nil {
		return unknown
	}
	names := slices.DeleteFunc(listVariableNames(), func(name string) bool { return name == "" || s.isPassedVariable(name) })
	if a[0] >= uint64(len(names)) {
		return 0
	}
	name := []byte(names[a[0]])
	if uint64(len(name)) > a[2] || put(m, a[1], name) != success {
		return unknown
	}
	return errno(len(name))
}

// listVariableNames returns the names in this process's environment.
func listVariableNames() (names []string) {
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		names = append(names, name)
	}
	return names
}

func callObserveOrder(s *State, _ Memory, a []uint64) errno {
	s.observations.Orders |= guest.Order(a[0])
	return success
}

func callHashSeed(s *State, _ Memory, _ []uint64) errno { return errno(s.config.hashSeed) }

// reorderEntries gives each hash seed an order of a sorted listing: 0 keeps it, 1 reverses it, and the others shuffle it.
func (s *State) reorderEntries(entries []entry) {
	if seed := s.config.hashSeed; seed == 1 {
		slices.Reverse(entries)
	} else if seed > 1 {
		rand.New(rand.NewPCG(uint64(seed), 0)).Shuffle(len(entries), reflect.Swapper(entries))
	}
}

func toErrno(result bool) errno {
	if result {
		return 1
	}
	return 0
}

// isPlaceholder reports whether a directory exists in the sandbox only to hold mounts, or as /tmp or the home
// directory. The host's directory of that path has other entries.
func (s *State) isPlaceholder(directory *inode) bool {
	return s.config.Home != "" && directory.root == nil && directory.number > s.lastNumber
}

// getPath returns the guest path at which an inode was first linked.
func (i *inode) getPath() string {
	if i.parent == nil {
		return "/"
	}
	return path.Join(i.parent.getPath(), i.name)
}

// checkHostPath handles a lookup of guestPath that left the sandbox. If the host has that path, the lookup is
// unmodeled, and a simulation creates the path and returns true. Only the path's existence and type are read.
func (s *State) checkHostPath(m Memory, guestPath string) (created bool) {
	mayExist, isDir := s.statOutsidePath(guestPath)
	if !mayExist || !s.recordUnmodeled(guestPath+", which is outside the sandbox") {
		return false
	}
	current, names := s.root, splitPath(guestPath)
	for index, name := range names {
		parent := current
		current = s.lookup(parent, name)
		if current != nil {
			continue
		}
		if index == len(names)-1 && !isDir {
			return s.simulateFile(m, entryLocation{parent, name})
		}
		current = parent.newChild(name, typeDirectory)
		s.setEntry(entryLocation{parent, name}, current)
	}
	return true
}

func (s *State) simulateFile(m Memory, location entryLocation) (created bool) {
	file, err := s.create(location, typeFile)
	s.observations.SimulatedFile = true
	if drawer, isSymbolic := m.(Drawer); isSymbolic && err == success {
		text := drawer.DrawText(simulatedFileBytes)
		if n, err := s.resize(file, int64(len(text.Bytes))); err == success {
			n.content.write(n.owner, 0, text)
		}
	}
	return err == success
}
