package fetch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"
)

// maxDownload is far above any pinned archive. The checksum cannot stop a body that never ends.
const maxDownload = 1 << 30

// idleTimeout is how long a download may receive no data.
var idleTimeout = time.Minute

func download(ctx context.Context, url, path string) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	idleTimer := time.AfterFunc(idleTimeout, func() { cancel(fmt.Errorf("the server sent no data for %v", idleTimeout)) })
	defer idleTimer.Stop()

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	// Otherwise Go would undo the gzip of a .tar.gz that its server labels as encoded.
	request.Header.Set("Accept-Encoding", "identity")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the server responded with %s", response.Status)
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, watchedReader{http.MaxBytesReader(nil, response.Body, maxDownload), idleTimer})
	return errors.Join(err, file.Close())
}

// watchedReader restarts a timer at every read.
type watchedReader struct {
	io.Reader
	idleTimer *time.Timer
}

func (r watchedReader) Read(p []byte) (int, error) {
	r.idleTimer.Reset(idleTimeout)
	return r.Reader.Read(p)
}
