package host

func argsGet(s *State, m Memory, a []uint64) errno { return putStrings(m, a, s.getArguments(m)) }

func argsSizesGet(s *State, m Memory, a []uint64) errno { return putSizes(m, a, s.getArguments(m)) }

func environGet(s *State, m Memory, a []uint64) errno {
	return putStrings(m, a, appendNULs(s.config.Env))
}

func environSizesGet(s *State, m Memory, a []uint64) errno {
	return putSizes(m, a, appendNULs(s.config.Env))
}

func appendNULs(strings []string) (list []Data) {
	for _, s := range strings {
		list = append(list, Data{Bytes: append([]byte(s), 0)})
	}
	return list
}

func putStrings(m Memory, a []uint64, list []Data) errno {
	pointers, addr := []byte(nil), uint32(a[1])
	for _, item := range list {
		if !m.Store(addr, item) {
			return errFault
		}
		pointers, addr = le.AppendUint32(pointers, addr), addr+uint32(len(item.Bytes))
	}
	return put(m, a[0], pointers)
}

func putSizes(m Memory, a []uint64, list []Data) errno {
	size := 0
	for _, item := range list {
		size += len(item.Bytes)
	}
	if err := put32(m, a[0], uint32(len(list))); err != success {
		return err
	}
	return put32(m, a[1], uint32(size))
}

func procExit(s *State, _ Memory, a []uint64) errno {
	s.exited, s.status = true, uint32(a[0])
	return success
}

func randomGet(s *State, m Memory, a []uint64) errno {
	var b []byte
	for addr, end := a[0], a[0]+a[1]; addr < end; addr += chunkSize {
		n := int(min(end-addr, chunkSize))
		for b = b[:0]; len(b) < n; {
			b = le.AppendUint64(b, s.random.Uint64())
		}
		if err := put(m, addr, b[:n]); err != success {
			return err
		}
	}
	return success
}
