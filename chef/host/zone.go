package host

import (
	"math"
	"os"
	"path"
	"strings"
	"sync"
	"time"
)

// systemZoneFile is the value of TZ that stands for the machine's own zone.
const systemZoneFile = "/etc/localtime"

// zoneNameBytes is the size of the name in a period, with its NUL.
const zoneNameBytes = 16

// zones caches the valid results of loadZone by zoneKey.
var zones sync.Map

type zoneKey struct {
	name    string
	replica *Replica
}

// addZoneFile adds the host's systemZoneFile, which is mostly a link, below the root directory.
func (i *inode) addZoneFile() {
	info, err := os.Lstat(systemZoneFile)
	if err != nil || hostKinds[info.Mode().Type()] == 0 {
		return
	}
	directory, name := path.Split(systemZoneFile)
	file := i.addStaticEntry(path.Base(directory), typeDirectory).addStaticEntry(name, hostKinds[info.Mode().Type()])
	file.root, file.hostPath = sync.OnceValues(func() (*os.Root, error) { return os.OpenRoot(directory) }), name
}

// callFindZonePeriod stores the period of constant offset that contains a time, in the zone that a value of TZ names.
func callFindZonePeriod(s *State, m Memory, a []uint64) errno {
	// Package time overflows past this, where no year fits a C int.
	const maxSeconds = 1 << 57
	name, _ := m.Read(uint32(a[0]), uint32(a[1]))
	seconds := min(max(int64(a[2]), -maxSeconds), maxSeconds)
	moment := time.Unix(seconds, 0).In(s.getZone(strings.TrimPrefix(string(name), ":")))
	first, last := int64(math.MinInt64), int64(math.MaxInt64)
	start, end := moment.ZoneBounds()
	if !start.IsZero() && seconds > -maxSeconds {
		first = min(start.Unix(), seconds)
	}
	if !end.IsZero() && seconds < maxSeconds {
		last = max(end.Unix()-1, seconds)
	}
	abbreviation, offset := moment.Zone()
	period := le.AppendUint64(le.AppendUint64(nil, uint64(first)), uint64(last))
	period = le.AppendUint32(le.AppendUint32(period, uint32(offset)), uint32(toErrno(moment.IsDST())))
	paddedName := make([]byte, zoneNameBytes)
	copy(paddedName[:zoneNameBytes-1], abbreviation)
	return put(m, a[3], append(period, paddedName...))
}

func (s *State) getZone(name string) *time.Location {
	if name == "" || name == systemZoneFile && !s.config.HasHostZone {
		return time.UTC
	}
	load, key := loadZone, zoneKey{name, s.config.Replica}
	if key.replica != nil {
		load = s.loadReplicaZone
	}
	if zone, isCached := zones.Load(key); isCached {
		return zone.(*time.Location)
	}
	zone, err := load(name)
	if err != nil {
		return parseZoneRule(name)
	}
	zones.Store(key, zone)
	return zone
}

// loadZone reads no file that a guest names, except in the time zone database.
func loadZone(name string) (*time.Location, error) {
	own, isSet := os.LookupEnv("TZ")
	switch {
	case name == systemZoneFile && !isSet, name[0] == '/' && name == strings.TrimPrefix(own, ":"):
		return time.Local, nil
	case name == systemZoneFile:
		data, _ := os.ReadFile(systemZoneFile)
		if zone, err := time.LoadLocationFromTZData(name, data); err == nil {
			return zone, nil
		}
		return time.UTC, nil
	case name == "Local": // which package time takes for its own zone
		return nil, os.ErrNotExist
	}
	return time.LoadLocation(strings.TrimPrefix(name, "/usr/share/zoneinfo/"))
}

// parseZoneRule returns the zone of a POSIX rule such as EST5EDT,M3.2.0,M11.1.0. Package time parses one only as the
// footer of a TZif file. As in glibc, an invalid rule is UTC under the rule's leading letters.
func parseZoneRule(rule string) *time.Location {
	const reservedBytes, emptyCountBytes, typeBytes = 15, 16, 6
	isLetter := func(r rune) bool { return r|0x20 >= 'a' && r|0x20 <= 'z' }
	name := strings.TrimSuffix(rule, strings.TrimLeftFunc(rule, isLetter))
	name = name[:min(len(name), zoneNameBytes)] + "\x00"
	block := append([]byte("TZif2"), make([]byte, reservedBytes+emptyCountBytes)...)
	block = append(block, 0, 0, 0, 1, 0, 0, 0, byte(len(name)))
	block = append(append(block, make([]byte, typeBytes)...), name...)
	zone, err := time.LoadLocationFromTZData(rule, []byte(string(block)+string(block)+"\n"+rule+"\n"))
	if err != nil {
		return time.UTC
	}
	return zone
}
