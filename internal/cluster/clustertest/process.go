// Package clustertest runs the servers of a cluster on the loopback interface, for tests and benchmarks.
package clustertest

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"sync"
	"time"
)

// waitTimeout is only for a process that hangs: no wait should come near it.
const waitTimeout = 3 * time.Minute

// Process is a running command, and its output so far.
type Process struct {
	cmd      *exec.Cmd
	hasEnded chan struct{}

	lock   sync.Mutex
	output bytes.Buffer
}

// Start starts cmd. It takes both of its streams.
func Start(cmd *exec.Cmd) (*Process, error) {
	p := &Process{cmd: cmd, hasEnded: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = p, p
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		_ = cmd.Wait() // WaitForExit has the status
		close(p.hasEnded)
	}()
	return p, nil
}

// Write adds to the output.
func (p *Process) Write(data []byte) (int, error) {
	p.lock.Lock()
	defer p.lock.Unlock()
	return p.output.Write(data)
}

// GetOutput returns what the process has written.
func (p *Process) GetOutput() string {
	p.lock.Lock()
	defer p.lock.Unlock()
	return p.output.String()
}

// WaitUntil polls isReady, and fails if the process ends first.
func (p *Process) WaitUntil(ctx context.Context, description string, isReady func() bool) error {
	const interval = 10 * time.Millisecond
	ctx, cancel := context.WithTimeout(ctx, waitTimeout)
	defer cancel()
	for !isReady() {
		select {
		case <-time.After(interval):
			continue
		case <-ctx.Done():
		case <-p.hasEnded:
		}
		if !isReady() {
			return fmt.Errorf("%s: expected %s, got:\n%s", p.cmd, description, p.GetOutput())
		}
	}
	return nil
}

// WaitForOutput returns the first match of a regular expression in the output, and those of its groups.
func (p *Process) WaitForOutput(ctx context.Context, pattern string) (match []string, err error) {
	compiled := regexp.MustCompile(pattern)
	err = p.WaitUntil(ctx, "output that matches "+pattern, func() bool {
		match = compiled.FindStringSubmatch(p.GetOutput())
		return match != nil
	})
	return match, err
}

// WaitForExit returns the exit status, or -1 if the process had to be killed.
func (p *Process) WaitForExit() int {
	defer time.AfterFunc(waitTimeout, p.Kill).Stop()
	<-p.hasEnded
	return p.cmd.ProcessState.ExitCode()
}

// Signal sends a signal.
func (p *Process) Signal(signal os.Signal) error { return p.cmd.Process.Signal(signal) }

// Kill ends the process, unless it has ended, and waits for that.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill()
	<-p.hasEnded
}
