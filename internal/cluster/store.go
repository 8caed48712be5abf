package cluster

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/vmihailenco/msgpack/v5"
	"gocloud.dev/blob"
	"gocloud.dev/blob/fileblob"
	_ "gocloud.dev/blob/s3blob" // registers s3://
	"gocloud.dev/gcerrors"
)

// Ref is the address of a value in the store: the SHA-256 of its object, in hex.
type Ref string

// Store keeps values in a bucket, by their content. Goroutines may share it.
type Store struct {
	// name is the bucket's URL without its query, or its directory.
	name   string
	bucket *blob.Bucket
	// retryTime is how long an operation is repeated while the bucket fails.
	retryTime time.Duration
	logger    *slog.Logger
	// These are totals, for the log.
	requestCount, readBytes, writtenBytes atomic.Int64
}

const (
	probeTimeout = 8 * time.Second
	// operationTimeout bounds one transfer.
	operationTimeout = 5 * time.Minute
	maxValueBytes    = 4 << 30
)

// The options are valid, so neither has an error.
var (
	compressor, _   = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest))
	decompressor, _ = zstd.NewReader(nil, zstd.WithDecoderMaxMemory(maxValueBytes))
)

// OpenStore opens a directory or the URL of a bucket, and checks that it can be written and read.
func OpenStore(ctx context.Context, location string, logger *slog.Logger) (_ *Store, err error) {
	s := &Store{logger: logger}
	s.name, _, _ = strings.Cut(location, "?")
	s.bucket, err = openBucket(ctx, location)
	if err != nil {
		return nil, fmt.Errorf("cannot open the store %s: %w", s.name, err)
	}
	probeCtx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	ref, err := s.put(probeCtx, "probe")
	if err == nil {
		_, err = get[string](probeCtx, s, ref)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	s.retryTime = time.Minute
	return s, nil
}

func openBucket(ctx context.Context, location string) (*blob.Bucket, error) {
	if !strings.Contains(location, "://") {
		return fileblob.OpenBucket(location, &fileblob.Options{CreateDir: true, NoTempDir: true, Metadata: fileblob.MetadataDontWrite})
	}
	parsed, err := url.Parse(location)
	if err != nil {
		return nil, err
	}
	if query := parsed.Query(); parsed.Scheme == "s3" {
		// get checks each object, and AWS's client would log each response that has no checksum.
		query.Set("response_checksum_validation", "when_required")
		parsed.RawQuery = query.Encode()
	}
	return blob.OpenBucket(ctx, parsed.String())
}

// Close closes the bucket.
func (s *Store) Close() error { return s.bucket.Close() }

// encodeValue returns the object of a value. Unlike gob and JSON, MessagePack keeps every exported field, and tells nil
// from empty.
func encodeValue(value any) (object []byte, _ Ref, _ error) {
	var buffer bytes.Buffer
	encoder := msgpack.NewEncoder(&buffer)
	encoder.UseArrayEncodedStructs(true)
	encoder.UseCompactInts(true)
	if err := encoder.Encode(value); err != nil {
		return nil, "", err
	}
	object = compressor.EncodeAll(buffer.Bytes(), nil)
	return object, hashObject(object), nil
}

func hashObject(object []byte) Ref {
	sum := sha256.Sum256(object)
	return Ref(hex.EncodeToString(sum[:]))
}

func (s *Store) put(ctx context.Context, value any) (Ref, error) {
	object, ref, err := encodeValue(value)
	if err != nil {
		return "", err
	}
	return ref, s.writeObject(ctx, ref, object)
}

func (s *Store) writeObject(ctx context.Context, ref Ref, object []byte) error {
	s.writtenBytes.Add(int64(len(object)))
	return s.retry(ctx, "write to", func(ctx context.Context) error {
		return s.bucket.WriteAll(ctx, string(ref), object, &blob.WriterOptions{ContentType: "application/zstd"})
	})
}

// hasRecentObject reports whether an object is there, and too new for an expiry rule of the bucket to remove it soon.
func (s *Store) hasRecentObject(ctx context.Context, ref Ref) bool {
	const maxAge = 48 * time.Hour
	attributes, err := s.bucket.Attributes(ctx, string(ref))
	return err == nil && time.Since(attributes.ModTime) < maxAge
}

// get returns the value at ref, after it has checked the object's hash.
func get[T any](ctx context.Context, s *Store, ref Ref) (value T, _ error) {
	var object []byte
	err := s.retry(ctx, "read from", func(ctx context.Context) (err error) {
		object, err = s.bucket.ReadAll(ctx, string(ref))
		return err
	})
	if err != nil {
		return value, err
	}
	s.readBytes.Add(int64(len(object)))
	if actual := hashObject(object); actual != ref {
		return value, fmt.Errorf("the object %s of the store %s is corrupt: its SHA-256 is %s", ref, s.name, actual)
	}
	encoded, err := decompressor.DecodeAll(object, nil)
	if err == nil {
		err = msgpack.Unmarshal(encoded, &value)
	}
	if err != nil {
		return value, fmt.Errorf("cannot decode the object %s: %w", ref, err)
	}
	return value, nil
}

// deleteObjects ignores errors, as an object that stays only takes space.
func (s *Store) deleteObjects(ctx context.Context, refs []Ref) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	for _, ref := range refs {
		s.requestCount.Add(1)
		_ = s.bucket.Delete(ctx, string(ref))
	}
}

func (s *Store) retry(ctx context.Context, action string, operation func(context.Context) error) error {
	const interval = time.Second
	for start := time.Now(); ; {
		timed, cancel := context.WithTimeout(ctx, operationTimeout)
		s.requestCount.Add(1)
		err := operation(timed)
		cancel()
		if err == nil {
			return nil
		}
		if ctx.Err() != nil || gcerrors.Code(err) == gcerrors.NotFound || time.Since(start) >= s.retryTime {
			return fmt.Errorf("cannot %s the store %s: %w", action, s.name, err)
		}
		s.logger.Warn("The store fails; trying again", "store", s.name, "error", err)
		select {
		case <-time.After(interval):
		case <-ctx.Done():
		}
	}
}
