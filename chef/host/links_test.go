package host

import (
	"os"
	"path/filepath"
	"testing"
)

func TestInstalledLinks_AreFollowedOnlyToAllowedTargets(t *testing.T) {
	const site, lua = "project/.venv/site-packages/", "usr/share/lua/"
	top := t.TempDir()
	cases := []struct {
		link, target, suffix string
		isReadable           bool
	}{
		{site + "a/__init__.py", "cache/a/__init__.py", "", true},
		{site + "a-1.dist-info/METADATA", "cache/a-1.dist-info/METADATA", "", true},
		{site + "a/zones/UTC", "cache/a/zones/UTC", "", true},
		{site + "a/.env", "cache/a/.env", "", false},
		{site + "a/login.json", "private/.login.json", "", false},
		{site + "keys/key", "private/keys/key", "", false},
		{"project/build/__editable__.b-1/b.py", "source/b.py", "", true},
		{lua + "5.4/c.lua", lua + "5.1/c.lua", "", true},
		{lua + "5.4/pl", lua + "5.1/pl", "/utils.lua", true},
		{"project/own.py", "cache/own.py", "", false},
		{site + "other.py", "private/other.txt", "", false},
		{site + "key", "private/key", "", false},
		{site + ".settings", "private/.settings", "", false},
		{site + "package.d", "private/package.d", "/a.py", false},
		{lua + "5.4/outside", "usr/share/outside", "/a.lua", false},
		{lua + "5.4/beside", lua + "other/beside", "/a.lua", false},
	}
	for _, c := range cases {
		link, target := filepath.Join(top, c.link), filepath.Join(top, c.target)
		for _, file := range []string{link, target + c.suffix} {
			if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
				t.Fatal(err)
			}
		}
		if err := os.WriteFile(target+c.suffix, []byte(c.link), 0o644); err != nil {
			t.Fatal(err)
		}
		if err := os.Symlink(target, link); err != nil {
			t.Skip(err)
		}
	}
	var config Config
	for _, directory := range []string{"project", site, "project/build/__editable__.b-1", lua + "5.4"} {
		config.Mounts = append(config.Mounts, NewMount(filepath.Join(top, directory)))
	}
	p := newProcess(config)
	for _, c := range cases {
		content, err := p.readFile(ToGuestPath(filepath.Join(top, c.link+c.suffix)))
		if (content == c.link) != c.isReadable || !c.isReadable && err != errNoEntry {
			t.Errorf("%s: read %q with error %d, expected isReadable to be %v", c.link, content, err, c.isReadable)
		}
	}
}
