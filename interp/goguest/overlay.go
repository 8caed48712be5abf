package goguest

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/chef-symex/chef/interp/image"
)

// insertion adds code to a file of Go's standard library, after the one line that starts with anchor.
// Unlike a patch, it survives most changes to the file.
type insertion struct{ file, anchor, code string }

// The functions named chef* are in _std.
var insertions = []insertion{
	// A map's seed and its order of iteration depend only on the hash seed.
	{"runtime/rand.go", "func maps_rand() uint64 {", `if true { return chefMapSeed }`},
	// The driver decides when to collect, and a symbolic run never does.
	{"runtime/mgc.go", "func (t gcTrigger) test() bool {", `if chefOptimizing || t.kind != gcTriggerCycle && chefIsWithinHeadroom() { return false }`},
	// Running out of memory is a limit of wasm32, not a crash.
	{"runtime/mem_wasm.go", "\t\tif size < 0 {", `chefReportOutOfMemory()`},
	// A request for more than 2 GiB is a finding.
	{"runtime/slice.go", "func makeslice(et *_type, len, cap int) unsafe.Pointer {", `chefCheckRequest(et.Size_, uintptr(cap))`},
	{"runtime/slice.go", "func bytealg_MakeNoZero(len int) []byte {", `chefCheckRequest(1, uintptr(len))`},
	// So is one of any other kind. No allocation has a symbolic size, and a path's allocations are cheap.
	{"runtime/malloc.go", "func mallocgc(size uintptr, ", `if size > 2<<30 { chefCheckRequest(1, size) }; if chefOptimizing { size = uintptr(chefConcretize(uint64(size))); if p := chefBump(size); p != nil { return p } }`},
	// Small values and one-byte strings point into a table, which would make a symbolic pointer of a symbolic value.
	{"runtime/iface.go", "func convT64(val uint64) (x unsafe.Pointer) {", `if chefOptimizing && chefIsSymbolic(val) != 0 { return chefBox(val) }`},
	{"runtime/string.go", "func slicebytetostring(buf *tmpBuf, ptr *byte, n int) string {", `if chefOptimizing && n == 1 { return unsafe.String((*byte)(chefBox(uint64(*ptr))), 1) }`},
	// Comparing two strings is one branch, not one a byte.
	{"internal/bytealg/equal_wasm.s", "TEXT memeqbody<>(SB), NOSPLIT, $0-0", equalWithoutBranch},
	// Searching four bytes at a time would fuse four inputs into one condition.
	{"internal/bytealg/indexbyte_wasm.s", "TEXT memchr<>(SB), NOSPLIT, $0", indexByteByByte},
	// So would the rolling hash of Rabin-Karp.
	{"internal/stringslite/strings.go", "func Index(s, substr string) int {", `if bytealg.ChefOptimizing { return bytealg.ChefIndex(s, substr) }`},
	// The last bit of these functions is unmodeled.
	{"math/exp.go", "func Exp(x float64) float64 {", `if ChefAdjustResult != nil { return ChefAdjustResult(0, exp(x)) }`},
	{"math/log.go", "func Log(x float64) float64 {", `if ChefAdjustResult != nil { return ChefAdjustResult(1, log(x)) }`},
	{"math/hypot.go", "func Hypot(p, q float64) float64 {", `if ChefAdjustResult != nil { return ChefAdjustResult(2, hypot(p, q)) }`},
	// An error has the text that it has on Linux, and one that only the sandbox gives is a limit.
	{"syscall/syscall_wasip1.go", "\t\ts := errorstr[e]", `if s != "" { s = chefGetLinuxMessage(e, s) }`},
	{"syscall/tables_wasip1.go", "func errnoErr(e Errno) error {", `if e != 0 { chefCheckErrno(e) }`},
	// Local time is the user's.
	{"time/zoneinfo.go", "func (l *Location) lookup(sec int64) ", `if l == &localLoc { return chefLookupLocal(sec) }`},
	// The next run of a script needs the standard streams, even if this one closes them.
	{"syscall/fs_wasip1.go", "func Close(fd int) error {", `if fd >= 0 && fd <= 2 { return nil }`},
}

// R0 and R1 are the addresses and R2 is the size. The function has no other register, so RET0 holds the result.
const equalWithoutBranch = `
	I32Const $·ChefOptimizing(SB); I32Load8U $0; Get R0; Get R1; I64Ne; I32And
	If
		I64Const $1; Set RET0
		Loop
			Get R2; I64Eqz
			If; Get RET0; Return; End
			Get R0; I32WrapI64; I64Load8U $0; Get R1; I32WrapI64; I64Load8U $0; I64Eq
			I64ExtendI32U; Get RET0; I64And; Set RET0
			Get R0; I64Const $1; I64Add; Set R0
			Get R1; I64Const $1; I64Add; Set R1
			Get R2; I64Const $1; I64Sub; Set R2
			Br $0
		End
	End`

// R0 is the address, R1 the byte and R2 the size. The result is the byte's address, or 0.
const indexByteByByte = `
	I32Const $·ChefOptimizing(SB); I32Load8U $0
	If
		I32Const $0; Set R3
		Loop
			Get R3; Get R2; I32GeU
			If; I32Const $0; Return; End
			Get R0; Get R3; I32Add; Tee R4; I32Load8U $0; Get R1; I32Eq
			If; Get R4; Return; End
			Get R3; I32Const $1; I32Add; Set R3
			Br $0
		End
	End`

// writeOverlay writes the changed files of the Go at root, and returns the path to give to -overlay.
func writeOverlay(b *image.Builder, root string) (string, error) {
	files := map[string]string{}
	err := fs.WalkDir(shared, "_std", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := shared.ReadFile(name)
		files[strings.TrimPrefix(name, "_std/")] = string(content)
		return err
	})
	if err != nil {
		return "", err
	}
	for _, in := range insertions {
		if files[in.file], err = in.apply(root, files[in.file]); err != nil {
			return "", fmt.Errorf("the Go in %s is not one that Chef can adapt (%w): set GOTOOLCHAIN=go1.27.0", root, err)
		}
	}

	replace := map[string]string{}
	for name, content := range files {
		changed := filepath.Join(b.Work, "std", name)
		if err := b.Write(changed, []byte(content)); err != nil {
			return "", err
		}
		replace[filepath.Join(root, "src", name)] = changed
	}
	encoded, err := json.Marshal(map[string]any{"Replace": replace})
	if err != nil {
		return "", err
	}
	path := filepath.Join(b.Work, "overlay.json")
	return path, b.Write(path, encoded)
}

// apply returns the changed file. content holds what earlier insertions made of it, if there were any.
func (in insertion) apply(root, content string) (string, error) {
	if content == "" {
		original, err := os.ReadFile(filepath.Join(root, "src", in.file))
		if err != nil {
			return "", err
		}
		content = string(original)
	}
	parts := strings.Split(content, "\n"+in.anchor)
	if len(parts) != 2 {
		return "", fmt.Errorf("%s has %d lines that start with %q", in.file, len(parts)-1, in.anchor)
	}
	rest, after, _ := strings.Cut(parts[1], "\n")
	return parts[0] + "\n" + in.anchor + rest + "\n" + in.code + "\n" + after, nil
}
