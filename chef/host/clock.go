package host

import (
	"math"
	"slices"
)

const (
	// defaultEpoch is a guest's start time unless Config.Start is set, in nanoseconds: noon on 15 June 2025, UTC.
	defaultEpoch = 1_749_988_800 * 1e9
	// tickNanoseconds is the nanoseconds by which each read advances the clock, so that a busy-wait loop terminates.
	tickNanoseconds = 100_000
	// simulatedWorkNanoseconds is added in a simulation, as real code takes time between two readings.
	simulatedWorkNanoseconds = 3_000_000
	// maxElapsed caps the clock, so that its value does not overflow an int64.
	maxElapsed = math.MaxInt64 - 2*defaultEpoch
)

// The clocks are the real-time, monotonic, process and thread clocks.
const realTimeClock, clockCount = 0, 4

func (s *State) readClock(id uint64) uint64 {
	s.observations.ReadClock = true
	if id != realTimeClock {
		return s.elapsed
	}
	return s.config.epoch + s.elapsed
}

// getModificationTime returns the time at which a host file was last changed, as the guest sees it. No file may be
// newer than the clock, so times from the last day before the epoch onwards are compressed into that day, in order.
func (s *State) getModificationTime(i *inode) uint64 {
	const day, compression = 24 * 60 * 60 * 1e9, 10_000
	_, modified := i.stat()
	if s.config.Replica != nil {
		modified = i.getReplicaTime()
	}
	start := s.config.epoch - day
	if s.config.isSimulation || modified <= start {
		return modified
	}
	s.observations.ReadFileTime = true
	return start + min((modified-start)/compression, day)
}

func (s *State) advanceClock(duration uint64) { s.elapsed += min(duration, maxElapsed-s.elapsed) }

func (s *State) readAndAdvanceClock() uint64 {
	s.advanceClock(tickNanoseconds)
	return s.config.epoch + s.elapsed
}

func clockResGet(_ *State, m Memory, a []uint64) errno {
	if a[0] >= clockCount {
		return errInvalid
	}
	return put64(m, a[1], 1)
}

func clockTimeGet(s *State, m Memory, a []uint64) errno {
	if a[0] >= clockCount {
		return errInvalid
	}
	s.advanceClock(tickNanoseconds)
	if s.config.isSimulation {
		s.advanceClock(simulatedWorkNanoseconds)
	}
	return put64(m, a[2], s.readClock(a[0]))
}

// pollOneoff advances the clock to the earliest event, without blocking. A descriptor is always ready.
func pollOneoff(s *State, m Memory, a []uint64) errno {
	const subscriptionBytes, eventBytes = 48, 32
	subscriptions, events, count, result := a[0], a[1], a[2], a[3]
	if count == 0 || count > 4*MaxOpen {
		return errInvalid
	}
	list, ok := m.Read(uint32(subscriptions), uint32(count*subscriptionBytes))
	if !ok {
		return errFault
	}
	var readyEvents []uint64
	minWait := uint64(math.MaxUint64)
	for subscription := range slices.Chunk(list, subscriptionBytes) {
		wait, err := s.getWaitTime(subscription)
		if wait < minWait {
			minWait, readyEvents = wait, readyEvents[:0]
		}
		if wait == minWait {
			readyEvents = append(readyEvents, le.Uint64(subscription), uint64(err)|uint64(subscription[8])<<16, 0, 0)
		}
	}
	s.advanceClock(minWait)
	if err := put64(m, events, readyEvents...); err != success {
		return err
	}
	return put32(m, result, uint32(len(readyEvents)*8/eventBytes))
}

func (s *State) getWaitTime(subscription []byte) (uint64, errno) {
	const onClock, onWrite, absolute = 0, 2, 1
	kind, id := subscription[8], uint64(le.Uint32(subscription[16:]))
	switch {
	case kind > onWrite, kind == onClock && id >= clockCount:
		return 0, errInvalid
	case kind != onClock && s.getDescriptor(id) == nil:
		return 0, errBadFile
	case kind != onClock:
		return 0, success
	}
	timeout := le.Uint64(subscription[24:])
	if subscription[40]&absolute != 0 {
		timeout -= min(timeout, s.readClock(id))
	}
	return timeout, success
}
