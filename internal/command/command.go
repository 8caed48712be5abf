// Package command runs the external programs that fetch and build images.
package command

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// maxErrorLines is how much of a failed program's output its error keeps.
const maxErrorLines = 40

// Output runs a program in dir, with env added to the environment, and returns its standard output.
// The error of a program that fails ends with the program's output.
func Output(ctx context.Context, dir string, env []string, program string, args ...string) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &stdout, &stderr
	cmd.Env = append(cmd.Environ(), env...)
	// An interrupt lets the program stop its own children. One that ignores it is killed after the delay.
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = 2 * time.Second
	err := cmd.Run()
	if err == nil {
		return stdout.String(), nil
	}
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	diagnostics := strings.TrimSpace(stderr.String())
	if diagnostics == "" {
		diagnostics = strings.TrimSpace(stdout.String())
	}
	if diagnostics == "" {
		return "", fmt.Errorf("%s: %w", filepath.Base(program), err)
	}
	lines := strings.Split(diagnostics, "\n")
	lines = lines[max(0, len(lines)-maxErrorLines):]
	return "", fmt.Errorf("%s: %w\n    %s", filepath.Base(program), err, strings.Join(lines, "\n    "))
}
