package lua

// The module chef.native, which symapi/lua/chef/native.lua documents.

import (
	"bufio"
	"math"
	"strconv"
	"strings"
	"unsafe"

	"github.com/chef-symex/chef/interp/goguest/driver"
	chef "github.com/chef-symex/chef/symapi/go"
)

func openNative(L *LState) {
	library := L.GetGlobal("io")
	getFile := func(name string) *lFile { return L.GetField(library, name).(*LUserData).Value.(*lFile) }
	stdin, stdout, stderr := getFile("stdin"), getFile("stdout"), getFile("stderr")
	native := L.SetFuncs(L.NewTable(), map[string]LGFunction{
		"draw_integer": func(L *LState) int {
			return L.pushResult(LNumber(chef.Integer(L.CheckInt64(1), L.CheckInt64(2))))
		},
		"start_span": func(L *LState) int {
			chef.StartSpan(uint32(L.CheckInt(1)), L.ToBool(2))
			return 0
		},
		"end_span": func(*LState) int {
			chef.EndSpan()
			return 0
		},
		"encode_integer": func(L *LState) int { return pushOffset(L, L.CheckInt64(1), L.CheckInt64(2)) },
		"encode_float":   encodeFloat,
		"draw_float":     drawFloat,
		"draw_string":    drawString,
		"mask_symbolic":  func(L *LState) int { return L.pushResult(LString(driver.MaskSymbolic(L.CheckString(1)))) },
		"call_test":      callTest,
		"assume": func(L *LState) int {
			if !L.ToBool(1) {
				L.endTest(chef.Rejected)
			}
			return 0
		},
		"finish_test": func(L *LState) int {
			L.endTest(chef.Passed)
			return 0
		},
		"keep_stacks": func(*LState) int {
			keepsStacks = true
			return 0
		},
		"get_error":    getError,
		"get_sole_key": getSoleKey,
		"get_location": getLocation,
		"mark_library": func(L *LState) int {
			markLibrary(L.CheckFunction(1).Proto)
			return 0
		},
		"reply": func(L *LState) int {
			chef.Reply([]byte(L.CheckString(1)))
			return 0
		},
		"report_limit": func(L *LState) int {
			driver.ReportLimit(L.CheckString(1))
			return 0
		},
		"report_unmodeled":      newPredicate(chef.Unmodeled),
		"report_unset_variable": newPredicate(chef.UnsetVariable),
		"is_system_path":        newPredicate(driver.IsSystemPath),
		"intercept":             intercept,
		"load_file":             loadFile,
		"get_parameters":        getParameters,
		"set_stdin": func(L *LState) int {
			stdin.reader, stdin.closed = bufio.NewReader(strings.NewReader(L.CheckString(1))), false
			return 0
		},
		"reset_process": func(*LState) int {
			driver.ResetProcess()
			randomState.Seed(0, 0)
			for _, stream := range []*lFile{stdout, stderr} {
				stream.writer, stream.closed = stream.fp, false
			}
			return 0
		},
	})
	native.RawSetString("engine", LString("gopher-lua"))
	L.SetField(L.GetField(L.GetGlobal("package"), "loaded"), "chef.native", native)
}

func (ls *LState) pushResult(result LValue) int {
	ls.Push(result)
	return 1
}

func newPredicate(predicate func(string) bool) LGFunction {
	return func(L *LState) int { return L.pushResult(LBool(predicate(L.CheckString(1)))) }
}

func getLocation(L *LState) (resultCount int) {
	visitFrames(false, func(frame visibleFrame) bool {
		resultCount = L.pushResult(LString(driver.MaskSymbolic(frame.proto.SourceName))) + L.pushResult(LNumber(frame.getLine()))
		return false
	})
	return resultCount
}

func markLibrary(proto *FunctionProto) {
	proto.isLibrary = true
	for _, child := range proto.FunctionPrototypes {
		markLibrary(child)
	}
}

// intercept runs the stock function in the frame of its replacement, which has the same upvalues.
func intercept(L *LState) int {
	stock, handler := L.CheckFunction(1), L.CheckFunction(2)
	replacement := *stock
	replacement.GFunction = func(L *LState) int {
		argumentCount := L.GetTop()
		L.Push(handler)
		for i := 1; i <= argumentCount; i++ {
			L.Push(L.Get(i))
		}
		L.Call(argumentCount, MultRet)
		if resultCount := L.GetTop() - argumentCount; resultCount > 0 {
			return resultCount
		}
		return stock.GFunction(L)
	}
	return L.pushResult(&replacement)
}

// loadFile skips a first line that starts with #, which GopherLua's loadfile does not.
func loadFile(L *LState) int {
	isLoadingTestFile = L.ToBool(2)
	chunk, err := L.LoadFile(L.CheckString(1))
	isLoadingTestFile = false
	if err != nil {
		return L.pushResult(LNil) + L.pushResult(LString(strings.TrimSpace(err.Error())))
	}
	return L.pushResult(chunk)
}

// toOrdered maps the bits of doubles to integers in the same order, and back.
func toOrdered(bits int64) int64 { return bits ^ (bits >> 63 & math.MaxInt64) }

func getRank(L *LState, index int) int64 {
	return toOrdered(int64(math.Float64bits(float64(L.CheckNumber(index)))))
}

// getFirstRank returns the rank of the first float of drawFloat. Just below minus infinity lies a NaN. And 0 is not
// above -0, though its bits are.
func getFirstRank(L *LState) int64 {
	return min(getRank(L, 1), getRank(L, 2)) - int64(chef.Bit(L.ToBool(3)))
}

func drawFloat(L *LState) int {
	drawn := chef.Integer(getFirstRank(L), getRank(L, 2))
	return L.pushResult(LNumber(math.Float64frombits(uint64(toOrdered(drawn)))))
}

func pushOffset(L *LState, low, value int64) int {
	return L.pushResult(LString(strconv.FormatUint(uint64(max(value, low)-low), 10)))
}

func encodeFloat(L *LState) int {
	if math.IsNaN(float64(L.CheckNumber(4))) {
		return pushOffset(L, 0, 0)
	}
	return pushOffset(L, getFirstRank(L), min(getRank(L, 4), getRank(L, 2)))
}

func drawString(L *LState) int {
	bounds := L.CheckString(3)
	alphabet := make([]chef.Range, len(bounds)/2)
	for i := range alphabet {
		alphabet[i] = chef.Range{Low: uint32(bounds[2*i]), High: uint32(bounds[2*i+1])}
	}
	drawn := chef.Sequence[byte](L.CheckInt(1), L.CheckInt(2), alphabet)
	return L.pushResult(LString(unsafe.String(unsafe.SliceData(drawn), len(drawn))))
}

func callTest(L *LState) int {
	outcome, errorValue := chef.Passed, LNil
	recordCount, latestReturn.message, isTracing = 0, nil, true
	L.callCatching(L.GetTop()-1, 0, func(cause any) {
		switch cause := cause.(type) {
		case testEnd:
			outcome = chef.Outcome(cause)
		case *ApiError:
			outcome, errorValue = chef.Failed, cause.Object
			recordError(errorValue, true)
		default:
			panic(cause)
		}
	})
	isTracing, keepsStacks = false, false
	return L.pushResult(LNumber(outcome)) + L.pushResult(errorValue)
}

func (ls *LState) endTest(outcome chef.Outcome) {
	if !isTracing {
		ls.RaiseError("chef.assume may be called only while a test runs")
	}
	// On wazero a failed assumption would leave Go in mid-call, unfit for the next run.
	if chef.Optimizing && outcome == chef.Rejected {
		chef.Assume(false)
	}
	panic(testEnd(outcome))
}

func getParameters(L *LState) int {
	names := L.NewTable()
	if proto := L.CheckFunction(1).Proto; proto != nil {
		for _, local := range proto.DbgLocals[:proto.NumParameters] {
			names.Append(LString(local.Name))
		}
	}
	return L.pushResult(names)
}
