package export

import (
	"archive/zip"
	"bytes"
	"encoding/base64"
	"errors"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/chef-symex/chef/symapi"
)

// libraryLiteral matches a Python literal that stands for a value with no source of its own. Only Chef's strategies can
// build that value again.
var libraryLiteral = regexp.MustCompile(`^__(choices|example)__\(|\.__chef__\.constants\[`)

// needsLibrary reports whether a case has such a literal.
func (c Case) needsLibrary() bool {
	return slices.ContainsFunc(slices.Concat(slices.Concat(c.EarlierCalls...), c.Args), libraryLiteral.MatchString)
}

// packLibrary returns the chef package without its engine, as a zip file in lines of base64.
func packLibrary() (string, error) {
	const lineLength = 120
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	err := fs.WalkDir(symapi.Python, "python/chef", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.Contains(path, "/_engine/") {
			return err
		}
		source, err := fs.ReadFile(symapi.Python, path)
		if err != nil {
			return err
		}
		file, err := writer.Create(strings.TrimPrefix(path, "python/"))
		if err == nil {
			_, err = file.Write(source)
		}
		return err
	})
	err = errors.Join(err, writer.Close())
	lines := slices.Collect(slices.Chunk(base64.StdEncoding.AppendEncode(nil, archive.Bytes()), lineLength))
	return string(bytes.Join(lines, []byte("\n"))), err
}
