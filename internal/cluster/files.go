package cluster

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/chef-symex/chef/chef"
	"github.com/chef-symex/chef/chef/host"
	"github.com/chef-symex/chef/internal/project"
)

// maxPackageDataBytes bounds a file that is uploaded only because it is in a package.
const maxPackageDataBytes = 16 << 20

var (
	moduleExtensions = []string{".py", ".lua"}
	// A guest can load none of these.
	binaryExtensions = []string{".so", ".pyd", ".dylib", ".dll", ".pyc"}
	// These are listed only if loading looks into them.
	skippedDirNames = []string{"__pycache__", "node_modules"}
)

// fileSet collects what the workers get of the roots of some suites: the names of the files, and the content of modules,
// of package data, of what loading has read and of --data. Of the hidden files below a root, only
// a suite's .busted has its content taken.
type fileSet struct {
	// dataPaths holds the guest paths of --data.
	dataPaths []string
	// files is keyed by the guest path.
	files        map[string]host.MountedFile
	isRootWalked map[string]bool
}

func newFileSet(dataPaths []string) *fileSet {
	return &fileSet{dataPaths: dataPaths, files: map[string]host.MountedFile{}, isRootWalked: map[string]bool{}}
}

func isWithin(dir, guestPath string) bool {
	return strings.HasPrefix(guestPath+"/", strings.TrimSuffix(dir, "/")+"/")
}

func isHiddenBelow(root, guestPath string) bool {
	return strings.Contains("/"+strings.TrimPrefix(guestPath, root), "/.")
}

// addRoot walks the whole of a root once, and for a later suite only what that has read. bustedSettings is the guest
// path of the suite's .busted, or is empty.
func (s *fileSet) addRoot(suite *chef.Suite, root, bustedSettings string) {
	isFirstWalk, isPackage := !s.isRootWalked[root], map[string]bool{}
	s.isRootWalked[root] = true
	suite.WalkRoot(root, func(f host.MountedFile) bool {
		isVisible, name, extension := !isHiddenBelow(root, f.Path), path.Base(f.Path), path.Ext(f.Path)
		isInPackage := isPackage[path.Dir(f.Path)]
		switch {
		case f.IsRegular() && f.Path == bustedSettings:
			f.HasContent = true
		case f.IsDir():
			f.HasContent = f.WasRead || isFirstWalk && isVisible && !slices.Contains(skippedDirNames, name)
			isMetadata := extension == ".dist-info" || extension == ".egg-info"
			isPackage[f.Path] = isInPackage || isMetadata || f.HasContent && project.IsFile(host.ToHostPath(path.Join(f.Path, "__init__.py")))
		case f.IsRegular():
			isPackageData := isInPackage && f.Size <= maxPackageDataBytes && !slices.Contains(binaryExtensions, extension)
			isData := slices.ContainsFunc(s.dataPaths, func(dataPath string) bool { return isWithin(dataPath, f.Path) })
			f.HasContent = isVisible && (f.WasRead || f.Size == 0 || slices.Contains(moduleExtensions, extension) || isPackageData || isData)
		}
		if earlier, isKnown := s.files[f.Path]; !isKnown || f.HasContent && !earlier.HasContent {
			s.files[f.Path] = f
		}
		return f.HasContent
	})
}

// omitHiddenLinkTargets treats a file as hidden if a hidden link, such as .env, stands for it.
func (s *fileSet) omitHiddenLinkTargets() {
	const maxLinks = 40
	for guestPath, f := range s.files {
		for linkCount := 0; strings.HasPrefix(path.Base(guestPath), ".") && f.LinkTarget != "" && linkCount < maxLinks; linkCount++ {
			targetPath := path.Clean(f.LinkTarget)
			if !path.IsAbs(targetPath) {
				targetPath = path.Join(path.Dir(f.Path), targetPath)
			}
			if f = s.files[targetPath]; f.IsRegular() {
				f.HasContent = false
				s.files[targetPath] = f
			}
		}
	}
}

// checkDataPaths rejects a path of --data that would not be uploaded.
func (s *fileSet) checkDataPaths() error {
	for _, dataPath := range s.dataPaths {
		if !s.files[dataPath].HasContent {
			return fmt.Errorf("--data %s: it must be a file or a directory in the project or in an import root, and neither hidden nor a link", host.ToHostPath(dataPath))
		}
	}
	return nil
}

// upload passes the object of each content to write, and returns the files, parents first.
func (s *fileSet) upload(ctx context.Context, write func(context.Context, Ref, []byte) error) ([]host.File, error) {
	s.omitHiddenLinkTargets()
	if err := s.checkDataPaths(); err != nil {
		return nil, err
	}
	files := make([]host.File, len(s.files))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(transferConcurrency)
	for i, guestPath := range slices.Sorted(maps.Keys(s.files)) {
		f := s.files[guestPath]
		if files[i] = f.File; !f.IsRegular() || !f.HasContent {
			continue
		}
		group.Go(func() error {
			content, err := f.Read()
			if err != nil { // a test that needs it is inconclusive
				files[i].HasContent = false
				return nil
			}
			object, ref, err := encodeValue(append([]byte{}, content...))
			if err != nil {
				return err
			}
			files[i].ContentName, files[i].Size = string(ref), uint64(len(content))
			return write(ctx, ref, object)
		})
	}
	return files, group.Wait()
}
