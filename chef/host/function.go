package host

import (
	"github.com/chef-symex/chef/chef/guest"
	"github.com/chef-symex/chef/chef/wasm"
)

// Module is the import module of the functions.
const Module = "wasi_snapshot_preview1"

// ProcExit names the only function after which the guest must not continue.
const ProcExit = "proc_exit"

// Function is a function of WASI, or a guest call that needs only the host's state.
type Function struct {
	Module, Name string
	Params       []wasm.ValueType
	HasResult    bool // an i32: in WASI, the error number
	// Call takes one word for each parameter, and clears the upper half of each i32.
	Call func(*State, Memory, []uint64) uint32
}

// Type returns the signature with which f must be imported.
func (f *Function) Type() wasm.FuncType {
	if f.HasResult {
		return wasm.FuncType{Params: f.Params, Results: []wasm.ValueType{wasm.I32}}
	}
	return wasm.FuncType{Params: f.Params}
}

// Lookup returns the function that implements an import.
func Lookup(module, name string) (*Function, bool) {
	f, ok := functions[module][name]
	return f, ok
}

type handler func(*State, Memory, []uint64) errno

// functions is indexed by module and name.
var functions = map[string]map[string]*Function{Module: {}, guest.Module: {}}

// define takes a letter for each parameter: i for an i32, I for an i64.
func define(name, params string, call handler) { defineIn(Module, name, params, call) }

func defineIn(module, name, params string, call handler) {
	f := &Function{Module: module, Name: name, HasResult: name != ProcExit && name != "observe_order"}
	for _, letter := range params {
		f.Params = append(f.Params, map[rune]wasm.ValueType{'i': wasm.I32, 'I': wasm.I64}[letter])
	}
	f.Call = func(s *State, m Memory, args []uint64) uint32 {
		for i, t := range f.Params {
			if t == wasm.I32 {
				args[i] = uint64(uint32(args[i]))
			}
		}
		return uint32(call(s, m, args))
	}
	functions[module][name] = f
}

func init() {
	defineIn(guest.Module, "unmodeled", "ii", callUnmodeled)
	defineIn(guest.Module, "unset_variable", "ii", callUnsetVariable)
	defineIn(guest.Module, "unset_variable_name", "iii", callUnsetVariableName)
	defineIn(guest.Module, "observe_order", "i", callObserveOrder)
	defineIn(guest.Module, "hash_seed", "", callHashSeed)
	defineIn(guest.Module, "find_zone_period", "iiIi", callFindZonePeriod)
	defineIn(guest.Module, "user_ids", "i", callUserIDs)
	defineIn(guest.Module, "file_attributes", "i", callFileAttributes)
	defineIn(guest.Module, "duplicate_descriptor", "iii", withDescriptor(callDuplicateDescriptor))

	define("args_get", "ii", argsGet)
	define("args_sizes_get", "ii", argsSizesGet)
	define("environ_get", "ii", environGet)
	define("environ_sizes_get", "ii", environSizesGet)
	define("clock_res_get", "ii", clockResGet)
	define("clock_time_get", "iIi", clockTimeGet)
	define("fd_advise", "iIIi", returnErrno(success))
	define("fd_allocate", "iII", withDescriptor(fdAllocate))
	define("fd_close", "i", withDescriptor(fdClose))
	define("fd_datasync", "i", returnErrno(success))
	define("fd_fdstat_get", "ii", withDescriptor(fdFdstatGet))
	define("fd_fdstat_set_flags", "ii", withDescriptor(fdFdstatSetFlags))
	define("fd_fdstat_set_rights", "iII", withDescriptor(fdFdstatSetRights))
	define("fd_filestat_get", "ii", withDescriptor(fdFilestatGet))
	define("fd_filestat_set_size", "iI", withDescriptor(fdFilestatSetSize))
	define("fd_filestat_set_times", "iIIi", withDescriptor(fdFilestatSetTimes))
	define("fd_pread", "iiiIi", withDescriptor(reading.transferAtOffset))
	define("fd_prestat_dir_name", "iii", withDescriptor(fdPrestatDirName))
	define("fd_prestat_get", "ii", withDescriptor(fdPrestatGet))
	define("fd_pwrite", "iiiIi", withDescriptor(writing.transferAtOffset))
	define("fd_read", "iiii", withDescriptor(reading.transferSequential))
	define("fd_readdir", "iiiIi", withDescriptor(fdReaddir))
	define("fd_renumber", "ii", withDescriptor(fdRenumber))
	define("fd_seek", "iIii", withDescriptor(fdSeek))
	define("fd_sync", "i", returnErrno(success))
	define("fd_tell", "ii", withDescriptor(fdTell))
	define("fd_write", "iiii", withDescriptor(writing.transferSequential))
	define("path_create_directory", "iii", pathCreateDirectory)
	define("path_filestat_get", "iiiii", pathFilestatGet)
	define("path_filestat_set_times", "iiiiIIi", pathFilestatSetTimes)
	define("path_link", "iiiiiii", pathLink)
	define("path_open", "iiiiiIIii", pathOpen)
	define("path_readlink", "iiiiii", pathReadlink)
	define("path_remove_directory", "iii", pathRemoveDirectory)
	define("path_rename", "iiiiii", pathRename)
	define("path_symlink", "iiiii", pathSymlink)
	define("path_unlink_file", "iii", pathUnlinkFile)
	define("poll_oneoff", "iiii", pollOneoff)
	define(ProcExit, "i", procExit)
	define("proc_raise", "i", func(*State, Memory, []uint64) errno { return errNoSys })
	define("random_get", "ii", randomGet)
	define("sched_yield", "", func(*State, Memory, []uint64) errno { return success })
	define("sock_accept", "iii", returnErrno(errNotSocket))
	define("sock_recv", "iiiiii", returnErrno(errNotSocket))
	define("sock_send", "iiiii", returnErrno(errNotSocket))
	define("sock_shutdown", "ii", returnErrno(errNotSocket))
}
