//go:build linux

package host

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path"
	"strings"
	"syscall"
	"testing"
)

var linuxErrors = map[syscall.Errno]errno{
	syscall.EEXIST: errExist, syscall.EINVAL: errInvalid, syscall.EISDIR: errIsDir, syscall.ELOOP: errLoop,
	syscall.ENOENT: errNoEntry, syscall.ENOTDIR: errNotDir, syscall.ENOTEMPTY: errNotEmpty, syscall.EPERM: errPermission,
}

func fromLinux(t *testing.T, err error) errno {
	number, _ := errors.AsType[syscall.Errno](err)
	if err != nil && linuxErrors[number] == success {
		t.Fatal(err)
	}
	return linuxErrors[number]
}

// dumpTree describes a tree, as a guest sees it.
func (p *process) dumpTree(directory string) (s string) {
	names, _ := p.listNames(directory)
	for _, name := range names {
		name = path.Join(directory, name)
		p.call("path_filestat_get", rootFD, 0, name, resultAddress)
		switch fileType(p.memory.Bytes[resultAddress+16]) {
		case typeDirectory:
			s += name + "/\n" + p.dumpTree(name)
		case typeSymlink:
			p.call("path_readlink", rootFD, name, 8, 100, resultAddress)
			s += fmt.Sprintf("%s -> %s\n", name, p.memory.Bytes[8:][:p.getResult()])
		default:
			size := le.Uint64(p.memory.Bytes[resultAddress+32:])
			content, _ := p.readFile(name)
			s += fmt.Sprintf("%s %d %s\n", name, size, content)
		}
	}
	return s
}

func mountDirectory(directory string) *process {
	return newProcess(Config{Mounts: []Mount{{"/m", directory}}})
}

// TestFilesAgreeWithLinux makes the same random calls on the overlay and on a real directory.
func TestFilesAgreeWithLinux(t *testing.T) {
	files := map[string]string{"a/a": strings.Repeat("long", 2500), "a/b/c": "short", "b": ""}
	for seed := range uint64(60) {
		mounted, mirror := createDirectory(t, files), createDirectory(t, files)
		for _, directory := range []string{mounted, mirror} {
			must(t, os.Symlink("a/b", directory+"/c"))
		}
		before := mountDirectory(mounted).dumpTree("/m")
		p, random := mountDirectory(mounted), rand.New(rand.NewPCG(seed, 0))
		clones := map[*State]string{}
		for step := range 200 {
			if description, got, expected := makeRandomCall(t, p, mirror, random); got != expected {
				t.Fatalf("seed %d, step %d: %s returned %v, expected %v as on Linux", seed, step, description, got, expected)
			}
			if random.IntN(20) == 0 {
				clone := p.Clone()
				if random.IntN(2) == 0 {
					clone, p.State = p.State, clone
				}
				clones[clone] = mountDirectory(mirror).dumpTree("/m")
			}
		}
		clones[p.State] = mountDirectory(mirror).dumpTree("/m")
		for state, expected := range clones {
			if got := attachProcess(state).dumpTree("/m"); got != expected {
				t.Fatalf("seed %d: got\n%.500q\nexpected\n%.500q", seed, got, expected)
			}
		}
		if mountDirectory(mounted).dumpTree("/m") != before {
			t.Fatalf("seed %d: the mounted directory changed", seed)
		}
	}
}

func makeRandomCall(t *testing.T, p *process, mirror string, random *rand.Rand) (description string, got, expected any) {
	name := func() string {
		names := make([]string, 1+random.IntN(3)*random.IntN(2))
		for i := range names {
			names[i] = string(rune('a' + random.IntN(3)))
		}
		return strings.Join(names, "/")
	}
	x, y, n := name(), name(), random.IntN(3*chunkSize)
	guestX, guestY, realX, realY := "m/"+x, "/m/"+y, mirror+"/"+x, mirror+"/"+y
	var err error
	switch random.IntN(10) {
	case 0:
		description, got, err = "mkdir", p.call("path_create_directory", rootFD, guestX), syscall.Mkdir(realX, 0o777)
	case 1:
		description, got, err = "rmdir", p.call("path_remove_directory", rootFD, guestX), syscall.Rmdir(realX)
	case 2:
		description, got, err = "unlink", p.call("path_unlink_file", rootFD, guestX), syscall.Unlink(realX)
	case 3:
		description, got, err = "rename", p.call("path_rename", rootFD, guestX, rootFD, guestY), syscall.Rename(realX, realY)
	case 4:
		description, got, err = "link", p.call("path_link", rootFD, 0, guestX, rootFD, guestY), syscall.Link(realX, realY)
	case 5:
		description, got, err = "symlink", p.call("path_symlink", y, rootFD, guestX), syscall.Symlink(y, realX)
	case 6:
		fd, failure := p.open(guestX, 0, rightWrite)
		if failure == success {
			failure = p.call("fd_filestat_set_size", fd, n) | p.call("fd_close", fd)
		}
		description, got, err = "truncate", failure, syscall.Truncate(realX, int64(n))
	case 7:
		content, failure := p.readFile(guestX)
		b, err := os.ReadFile(realX)
		return "read " + x, fmt.Sprint(failure, content), fmt.Sprint(fromLinux(t, err), string(b))
	default:
		mode := random.IntN(4)
		openFlags := []int{0, openCreate, openCreate | openTruncate, openCreate | openExclusive}[mode]
		flags := []int{0, os.O_CREATE, os.O_CREATE | os.O_TRUNC, os.O_CREATE | os.O_EXCL}[mode]
		d := toData(strings.Repeat(y, random.IntN(1200)))
		description, got = "write", p.writeFile(guestX, openFlags, n, d)
		var file *os.File
		file, err = os.OpenFile(realX, flags|os.O_WRONLY, 0o666)
		if err == nil {
			_, err = file.WriteAt(d.Bytes, int64(n))
			must(t, file.Close())
		}
	}
	return description + " " + x + " " + y, got, fromLinux(t, err)
}

func TestLinksStayWithinTheMounts(t *testing.T) {
	root := createDirectory(t, map[string]string{"outside": "hidden", "project/own": "own", "library/shared": "shared"})
	for name, target := range map[string]string{
		"relative": "../outside", "absolute": root + "/outside", "up": "..", "sibling": "../library/shared",
	} {
		must(t, os.Symlink(target, root+"/project/"+name))
	}
	must(t, syscall.Mkfifo(root+"/project/pipe", 0o666))
	p := newProcess(Config{Mounts: []Mount{NewMount(root + "/project"), NewMount(root + "/library")}})
	expect(t, p.call("path_symlink", root+"/outside", rootFD, root+"/project/made"), success)

	for _, name := range []string{"../outside", "relative", "absolute", "up/outside", "made", "pipe"} {
		_, err := p.readFile(root + "/project/" + name)
		expect(t, err, errNoEntry)
	}
	for name, expected := range map[string]string{"sibling": "shared", "up/project/own": "own"} {
		got, _ := p.readFile(root + "/project/" + name)
		expect(t, got, expected)
	}
	expect(t, p.writeFile(root+"/project/absolute", openCreate|openTruncate, 0, toData("changed")), success)
	b, err := os.ReadFile(root + "/outside")
	must(t, err)
	expect(t, string(b), "hidden")
}
