package cpython

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"
	"golang.org/x/sync/errgroup"

	"github.com/chef-symex/chef/chef/guest"
	"github.com/chef-symex/chef/interp/image"
)

// job is one Python file to compile.
type job struct {
	path string
	// name is the file's name in tracebacks.
	name string
	// save is given the marshalled code.
	save func(code []byte) error
}

// compilerFile is the program that port/compiler.c completes. The base image keeps it beside its module.
const compilerFile = "compiler.wasm"

// runCompiler does the jobs on all cores, with that program. Its machine code is cached beside it.
func runCompiler(ctx context.Context, b *image.Builder, program string, jobs []job) error {
	b.Step("compiling %d Python files", len(jobs))
	binary, err := os.ReadFile(program)
	if err != nil {
		return err
	}
	machineCode, err := wazero.NewCompilationCacheWithDir(filepath.Join(filepath.Dir(program), "compiled"))
	if err != nil {
		return err
	}
	defer func() { _ = machineCode.Close(ctx) }()
	engine := wazero.NewRuntimeWithConfig(ctx, wazero.NewRuntimeConfig().WithCompilationCache(machineCode))
	defer func() { _ = engine.Close(ctx) }()
	workers := runtime.GOMAXPROCS(0)
	module, err := engine.CompileModule(experimental.WithCompilationWorkers(ctx, workers), binary)
	if err != nil {
		return err
	}
	if err := provideImports(ctx, engine, module); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	var next atomic.Int64
	for range workers {
		group.Go(func() error {
			var log bytes.Buffer
			config := wazero.NewModuleConfig().WithName("").WithStderr(&log).WithStartFunctions(guest.ExportInitialize, "start")
			compiler, err := engine.InstantiateModule(ctx, module, config)
			for err == nil {
				i := int(next.Add(1)) - 1
				if i >= len(jobs) {
					break
				}
				err = errors.Join(jobs[i].do(ctx, compiler, &log), ctx.Err())
			}
			return err
		})
	}
	return group.Wait()
}

// provideImports returns the compiler WASI, and the guest calls that the patch links in. With no test
// running, those have nothing to do.
func provideImports(ctx context.Context, engine wazero.Runtime, module wazero.CompiledModule) error {
	calls := engine.NewHostModuleBuilder(guest.Module)
	for _, f := range module.ImportedFunctions() {
		if from, name, _ := f.Import(); from == guest.Module {
			nothing := api.GoFunc(func(_ context.Context, results []uint64) { clear(results) })
			calls.NewFunctionBuilder().WithGoFunction(nothing, f.ParamTypes(), f.ResultTypes()).Export(name)
		}
	}
	if _, err := calls.Instantiate(ctx); err != nil {
		return err
	}
	_, err := wasi_snapshot_preview1.Instantiate(ctx, engine)
	return err
}

func (j job) do(ctx context.Context, compiler api.Module, log *bytes.Buffer) error {
	source, err := os.ReadFile(j.path)
	if err != nil {
		return err
	}
	request := slices.Concat([]byte(j.name), []byte{0}, source, []byte{0})
	results, err := compiler.ExportedFunction("reserve").Call(ctx, uint64(len(request)))
	if err == nil {
		compiler.Memory().Write(uint32(results[0]), request)
		results, err = compiler.ExportedFunction("compile").Call(ctx)
	}
	if err != nil {
		return fmt.Errorf("compiling %s: %w", j.name, err)
	}
	if results[0] == 0 && strings.Contains(log.String(), `\N escapes not supported`) {
		// The compiler cannot import unicodedata, so the image compiles this file when it is imported.
		log.Reset()
		return nil
	}
	if results[0] == 0 {
		return fmt.Errorf("compiling %s: %s", j.name, log)
	}
	code, _ := compiler.Memory().Read(uint32(results[0]), uint32(results[0]>>32))
	return j.save(code)
}
