package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/chef-symex/chef/chef/result"
)

const summaryVersion = 1

// Summary is the last search of a test on this machine. A replay does not change it.
type Summary struct {
	Version int            `json:"version"`
	Ended   time.Time      `json:"ended"`
	Test    result.Test    `json:"test"`
	Result  *result.Result `json:"result"`
}

// WriteSummary replaces a test's summary.
func (s Store) WriteSummary(key Key, test result.Test, search *result.Result) error {
	data, err := json.Marshal(Summary{summaryVersion, time.Now(), test, search})
	if err == nil {
		_, err = s.WriteLocal(key.getFileStem()+".json", data)
	}
	return err
}

// ReadSummary returns a test's summary, or nil if it has none. Its cases have no Input, and its frames no Path.
func (s Store) ReadSummary(key Key) (*Summary, error) {
	path := s.getLocalPath(key.getFileStem() + ".json")
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var summary Summary
	if err := json.Unmarshal(data, &summary); err != nil || summary.Version != summaryVersion || summary.Result == nil {
		return nil, fmt.Errorf("%s is corrupt or from another version of Chef: remove it, or run the test again", path)
	}
	return &summary, nil
}
