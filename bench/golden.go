package main

import (
	"encoding/json/v2"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"time"
)

const goldenFile = workDir + "/golden.json"

// compareGoldenRuns shows whether a change alters any search. The first use records the digests of short runs with one
// worker, and later ones compare with those.
func (b *bench) compareGoldenRuns() {
	actual := b.recordDigests()
	data, err := os.ReadFile(goldenFile)
	if errors.Is(err, fs.ErrNotExist) && b.ctx.Err() == nil {
		data, err = json.Marshal(actual, json.Deterministic(true))
		if err == nil {
			err = os.WriteFile(goldenFile, data, 0o644)
		}
		b.recordError(goldenFile, err)
		fmt.Printf("\n## Golden runs\n\nRecorded %d in %s. Delete it to record again.\n", len(actual), goldenFile)
		return
	}
	var expected map[string]string
	if err == nil {
		err = json.Unmarshal(data, &expected)
	}
	b.recordError(goldenFile, err)
	equalCount := 0
	for name, digest := range actual {
		if digest == expected[name] {
			equalCount++
		} else {
			b.recordError(name, fmt.Errorf("the digest is %s, and %s has %q", digest, goldenFile, expected[name]))
		}
	}
	fmt.Printf("\n## Golden runs\n\n%d of %d are as recorded.\n", equalCount, len(actual))
}

func (b *bench) recordDigests() map[string]string {
	const maxPaths, budget = 400, 4 * time.Second
	digests := map[string]string{}
	var lock sync.Mutex
	for _, noMutate := range []bool{false, true} {
		options := fmt.Sprintf(`{"MaxPaths": %d, "KeepPaths": true, "NoMutate": %t}`, maxPaths, noMutate)
		b.measureWithPlan(plan{1, b.parallel, 1}, "golden", b.selectTargets(targets), func(t target, config runConfig) (metrics, error) {
			samples, err := b.runSearcher(config, searcherRun{target: t, options: []string{options}, budget: budget})
			if err != nil {
				return nil, err
			}
			lock.Lock()
			defer lock.Unlock()
			digests[t.name+" "+options] = samples[len(samples)-1].Digest
			return nil, nil
		})
	}
	return digests
}
