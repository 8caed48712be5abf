package session

import (
	"fmt"
	"runtime/debug"
)

// fitMachine applies the memory limit, and reports what the system denies to the process.
func (s *Session) fitMachine() error {
	options := &s.settings.Options
	if !canExecuteMemory() {
		s.Console.PrintNote("The system refuses executable memory, so Chef cannot compile to machine code, and will be many times slower.")
	}
	if freeBytes, isLimited := getFreeAddressSpace(); isLimited {
		before := options.WithDefaults()
		if err := options.FitAddressSpace(freeBytes); err != nil {
			return UsageErrorf("ulimit -v is too low: %v. Raise it, and bound the memory with --max-memory", err)
		}
		if options.MaxMemory < before.MaxMemory || options.Jobs < before.Jobs {
			s.Console.PrintNote(fmt.Sprintf("To stay within ulimit -v, Chef uses --max-memory %dMiB and -j %d.", options.MaxMemory>>20, options.Jobs))
		}
	}
	debug.SetMemoryLimit(options.GetHeapLimit())
	return nil
}
