package host

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// process makes WASI calls as a guest would.
type process struct {
	*State
	memory      Data
	nextAddress uint32
}

const (
	rootFD        = 3
	resultAddress = 0 // the address of a call's results
)

func newProcess(config Config) *process { return attachProcess(New(config)) }

func attachProcess(s *State) *process {
	return &process{State: s, memory: Data{Bytes: make([]byte, 1<<17)}}
}

func (p *process) Read(addr, n uint32) ([]byte, bool) {
	d, ok := p.Load(addr, n)
	return d.Bytes, ok
}

func (p *process) Write(addr uint32, b []byte) bool { return p.Store(addr, Data{Bytes: b}) }

func (p *process) Load(addr, n uint32) (Data, bool) {
	d := p.memory.sliceClamped(int64(addr), int64(n))
	return Data{slices.Clone(d.Bytes), slices.Clone(d.Symbols)}, len(d.Bytes) == int(n)
}

func (p *process) Store(addr uint32, d Data) bool {
	ok := int(addr)+len(d.Bytes) <= len(p.memory.Bytes)
	if ok {
		p.memory.overwrite(int(addr), d)
	}
	return ok
}

// call passes a string as an address and a size, and Data as a list of one vector.
func (p *process) call(name string, args ...any) errno {
	p.nextAddress = 1 << 16
	allocate := func(d Data) uint32 {
		p.Store(p.nextAddress, d)
		p.nextAddress += uint32(len(d.Bytes))
		return p.nextAddress - uint32(len(d.Bytes))
	}
	var words []uint64
	for _, arg := range args {
		switch arg := arg.(type) {
		case int:
			words = append(words, uint64(arg))
		case string:
			words = append(words, uint64(allocate(Data{Bytes: []byte(arg)})), uint64(len(arg)))
		case Data:
			vector := le.AppendUint32(le.AppendUint32(nil, allocate(arg)), uint32(len(arg.Bytes)))
			words = append(words, uint64(allocate(Data{Bytes: vector})), 1)
		}
	}
	return errno(functions[Module][name].Call(p.State, p, words))
}

func (p *process) getResult() int { return int(le.Uint32(p.memory.Bytes[resultAddress:])) }

func (p *process) open(path string, openFlags, rights int) (int, errno) {
	err := p.call("path_open", rootFD, lookupFollow, path, openFlags, rights, 0, 0, resultAddress)
	return p.getResult(), err
}

func (p *process) read(fd int) (Data, errno) {
	if err := p.call("fd_read", fd, Data{Bytes: make([]byte, 1<<15)}, resultAddress); err != success {
		return Data{}, err
	}
	d, _ := p.Load(1<<16, uint32(p.getResult()))
	return d, success
}

func (p *process) readFile(path string) (string, errno) {
	fd, err := p.open(path, 0, rightRead)
	if err != success {
		return "", err
	}
	defer p.call("fd_close", fd)
	d, err := p.read(fd)
	return string(d.Bytes), err
}

func (p *process) writeFile(path string, openFlags, offset int, d Data) errno {
	fd, err := p.open(path, openFlags, rightWrite)
	if err != success {
		return err
	}
	defer p.call("fd_close", fd)
	return p.call("fd_pwrite", fd, d, offset, resultAddress)
}

// listNames lists a directory, through a buffer so small that entries are truncated.
func (p *process) listNames(path string) (names []string, err errno) {
	const buffer, capacity, header = 8, 50, 24
	fd, err := p.open(path, openDirectory, rightRead)
	if err != success {
		return nil, err
	}
	defer p.call("fd_close", fd)
	for cookie := 0; p.call("fd_readdir", fd, buffer, capacity, cookie, resultAddress) == success && p.getResult() > 0; {
		e := p.memory.Bytes[buffer:]
		cookie, names = int(le.Uint64(e)), append(names, string(e[header:][:le.Uint32(e[16:])]))
	}
	return names[2:], success
}

func toData(s string) Data { return Data{Bytes: []byte(s)} }

func createDirectory(t testing.TB, files map[string]string) string {
	directory := t.TempDir()
	for name, content := range files {
		name = filepath.Join(directory, name)
		must(t, os.MkdirAll(filepath.Dir(name), 0o777))
		must(t, os.WriteFile(name, []byte(content), 0o666))
	}
	return directory
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
