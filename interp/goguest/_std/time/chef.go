package time

import (
	"internal/bytealg"
	"syscall"
	"unsafe"
)

// chefPeriod is chef_zone_period of chef.h.
type chefPeriod struct {
	first, last        int64
	offset, isDaylight int32
	name               [16]byte
}

//go:wasmimport chef find_zone_period
//go:noescape
func chefFindZonePeriod(zone string, seconds int64, result unsafe.Pointer) uint32

// chefLookupLocal is Local.lookup in the user's time zone. It bisects, so that a symbolic time forks once for each period.
func chefLookupLocal(seconds int64) (name string, offset int, start, end int64, isDST bool) {
	zone, isSet := syscall.Getenv("TZ")
	if !isSet {
		zone = "/etc/localtime"
	}
	var period chefPeriod
	for low, high := int64(alpha), int64(omega); ; {
		chefFindZonePeriod(zone, low+int64(uint64(high-low)/2), unsafe.Pointer(&period))
		if seconds < period.first {
			high = period.first - 1
		} else if seconds > period.last {
			low = period.last + 1
		} else {
			break
		}
	}
	name = string(period.name[:bytealg.IndexByte(period.name[:], 0)])
	return name, int(period.offset), period.first, min(period.last, omega-1) + 1, period.isDaylight != 0
}
