// Command files prints what it sees of its system.
package main

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

func main() {
	fmt.Println(os.Args, os.Environ())
	in, err := io.ReadAll(os.Stdin)
	fmt.Printf("%q %v\n", in, err)

	fmt.Println(os.MkdirAll("/project/a/b", 0o777), os.WriteFile("/project/a/b/new", in, 0o666))
	fmt.Println(os.Rename("/project/old", "/project/a/moved"), os.Remove("/project/a") != nil)
	file, err := os.OpenFile("/project/a/moved/file", os.O_RDWR|os.O_APPEND, 0)
	fmt.Println(err)
	fmt.Println(file.WriteString(", and more"))
	fmt.Println(file.Seek(0, io.SeekCurrent))
	fmt.Println(file.Truncate(12), file.Close())
	for i := range 300 {
		_ = os.WriteFile(fmt.Sprint("/project/a/b/", i), nil, 0o666)
	}
	fmt.Println(filepath.WalkDir("/project", func(name string, entry fs.DirEntry, err error) error {
		content, _ := os.ReadFile(name)
		fmt.Printf("%s %v %q\n", name, entry.IsDir(), content)
		return err
	}))
	fmt.Println(os.RemoveAll("/project/a"))
	fmt.Println(os.Stat("/project/a"))

	start := time.Now()
	time.Sleep(20 * time.Millisecond)
	fmt.Println(time.Since(start) >= 20*time.Millisecond)
	os.Exit(7)
}
