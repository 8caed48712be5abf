package image

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
)

// Patch applies the unified diff of that name to the files in dir, as patch -p1 would, but with no fuzz:
// the upstream is pinned, so each hunk must match at its own line.
//
// Free text may stand before any file or hunk to say why it is there, if it does not look like a
// header or like more of the hunk before it.
func (b *Builder) Patch(files fs.FS, name, dir string) error {
	b.Step("applying %s", name)
	patch, err := fs.ReadFile(files, name)
	if err != nil {
		return err
	}
	changes, err := parsePatch(string(patch))
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	for _, change := range changes {
		if err := b.apply(change, dir); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// parsePatch returns the changes file by file. gitdiff allows no text between hunks, so each hunk is
// parsed alone, under its file's header.
func parsePatch(patch string) ([]*gitdiff.File, error) {
	// A checkout on Windows may have converted the line endings.
	lines := strings.SplitAfter(strings.ReplaceAll(patch, "\r\n", "\n"), "\n")
	var changes []*gitdiff.File
	var header string
	for i := 0; i < len(lines); i++ {
		if startsFile(lines[i:]) {
			header = lines[i] + lines[i+1]
			continue
		}
		if !strings.HasPrefix(lines[i], "@@ -") {
			continue
		}
		end := i + 1
		for end < len(lines) && !strings.HasPrefix(lines[end], "@@ -") {
			end++
		}
		parsed, _, err := gitdiff.Parse(strings.NewReader(header + strings.Join(lines[i:end], "")))
		if err == nil && (len(parsed) == 0 || len(parsed[0].TextFragments) == 0) {
			err = errors.New("its header is cut short")
		}
		if err != nil {
			return nil, fmt.Errorf("the hunk at line %d: %w", i+1, err)
		}
		file, hunk := parsed[0], parsed[0].TextFragments[0]
		if last := len(changes) - 1; last >= 0 && getTargetPath(changes[last]) == getTargetPath(file) {
			changes[last].TextFragments = append(changes[last].TextFragments, hunk)
		} else {
			changes = append(changes, file)
		}
		i += len(hunk.Lines)
		// A hunk whose header counts too few lines would silently lose the rest.
		for next := i + 1; next < end && !startsFile(lines[next:]) && strings.IndexAny(lines[next], " +-") == 0; next++ {
			if lines[next][0] != ' ' {
				return nil, fmt.Errorf("line %d is a change that its hunk's header does not count", next+1)
			}
		}
	}
	if len(changes) == 0 {
		return nil, errors.New("the patch has no hunk")
	}
	return changes, nil
}

func startsFile(lines []string) bool {
	return len(lines) > 1 && strings.HasPrefix(lines[0], "--- ") && strings.HasPrefix(lines[1], "+++ ")
}

// getTargetPath returns the path of a changed file, without its a/ or b/.
func getTargetPath(change *gitdiff.File) string {
	name := change.NewName
	if change.IsDelete {
		name = change.OldName
	}
	_, name, _ = strings.Cut(name, "/")
	return name
}

func (b *Builder) apply(change *gitdiff.File, dir string) error {
	name := getTargetPath(change)
	if !filepath.IsLocal(name) {
		return fmt.Errorf("%q is not a path like b/FILE", change.NewName)
	}
	path := filepath.Join(dir, name)
	old, err := os.ReadFile(path)
	if err != nil && !change.IsNew {
		return err
	}
	var patched bytes.Buffer
	if err := gitdiff.Apply(&patched, bytes.NewReader(old), change); err != nil {
		if applyErr, ok := errors.AsType[*gitdiff.ApplyError](err); ok {
			return fmt.Errorf("%s:%d: %w", name, applyErr.Line, err)
		}
		return fmt.Errorf("%s: %w", name, err)
	}
	if change.IsDelete {
		return os.Remove(path)
	}
	return b.Write(path, patched.Bytes())
}
