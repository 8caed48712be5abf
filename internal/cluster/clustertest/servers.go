package clustertest

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/chef-symex/chef/internal/fetch"
)

const loopback = "127.0.0.1"

// requiredVariable, if it is set, makes a server that cannot be installed an error.
const requiredVariable = "CHEF_REQUIRE_SERVERS"

// RequireTool returns the path of a server's program, or else skips the test.
func RequireTool(t testing.TB, program fetch.Program) string {
	t.Helper()
	path, err := fetch.Tool(t.Context(), program, os.Stderr)
	if err != nil && os.Getenv(requiredVariable) == "" {
		t.Skipf("Leaving out the test: %v", err)
	} else if err != nil {
		t.Fatal(err)
	}
	return path
}

// FindFreePorts returns different ports of the loopback interface on which nothing listens.
func FindFreePorts(count int) (ports []string, _ error) {
	for range count {
		listener, err := net.Listen("tcp", loopback+":0")
		if err != nil {
			return nil, err
		}
		defer listener.Close() //nolint:errcheck // it has accepted nothing
		ports = append(ports, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	}
	return ports, nil
}

// GetClientEnvironment returns the variables that keep a client from reading the user's settings for Temporal and AWS, and
// from asking a metadata service. dir is any directory.
func GetClientEnvironment(dir string) []string {
	missing := filepath.Join(dir, "missing")
	return []string{
		"AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test-secret", "AWS_REGION=us-east-1", "AWS_EC2_METADATA_DISABLED=true",
		"AWS_CONFIG_FILE=" + missing, "AWS_SHARED_CREDENTIALS_FILE=" + missing, "TEMPORAL_CONFIG_FILE=" + missing,
	}
}

// Temporal is a server whose database outlives its process.
type Temporal struct {
	*Process
	Address            string
	program, dir, port string
}

// StartTemporal starts the server of program, with its database in dir.
func StartTemporal(ctx context.Context, program, dir string) (*Temporal, error) {
	ports, err := FindFreePorts(1)
	if err != nil {
		return nil, err
	}
	t := &Temporal{Address: loopback + ":" + ports[0], program: program, dir: dir, port: ports[0]}
	return t, t.Restart(ctx)
}

// Restart kills the server, if it runs, and starts it on the same address and database.
func (t *Temporal) Restart(ctx context.Context) (err error) {
	if t.Process != nil {
		t.Kill()
	}
	cmd := exec.Command(t.program, "server", "start-dev", "--headless", "--ip", loopback, "--port", t.port,
		"--db-filename", filepath.Join(t.dir, "temporal.db"), "--sqlite-pragma", "synchronous=off",
		"--dynamic-config-value", "frontend.enableServerVersionCheck=false")
	cmd.Env = []string{"HOME=" + t.dir, "TEMPORAL_VERSION_CHECK_DISABLED=1"}
	if t.Process, err = Start(cmd); err != nil {
		return err
	}
	if _, err = t.WaitForOutput(ctx, `Server: +\S+:`+t.port); err != nil {
		t.Kill()
	}
	return err
}

// S3 is a SeaweedFS with one bucket, which takes the credentials of [GetClientEnvironment].
type S3 struct {
	*Process
	Endpoint string
	ports    []string
}

// Stop kills the server, and removes the sockets that it leaves in /tmp.
func (s *S3) Stop() {
	s.Kill()
	for _, port := range s.ports {
		sockets, _ := filepath.Glob("/tmp/seaweedfs-*-grpc-" + port + ".sock") // the pattern is well formed
		for _, socket := range sockets {
			_ = os.Remove(socket) // it does no harm
		}
	}
}

const s3Identities = `{"identities": [{"name": "test", "credentials": [{"accessKey": "test", "secretKey": "test-secret"}], "actions": ["Admin", "Read", "Write"]}]}`

// GetStoreURL returns the URL of a bucket of the server at endpoint. Only "chef" exists.
func GetStoreURL(endpoint, bucket string) string {
	return "s3://" + bucket + "?use_path_style=true&endpoint=" + endpoint
}

// StartS3 starts the server of program, with its data in dir. It takes about 15 s to be ready.
func StartS3(program, dir string) (_ *S3, err error) {
	portFlags := strings.Fields("s3.port filer.port s3.port.grpc filer.port.grpc master.port master.port.grpc volume.port volume.port.grpc")
	ports, err := FindFreePorts(len(portFlags))
	if err != nil {
		return nil, err
	}
	identities := filepath.Join(dir, "identities.json")
	if err := os.WriteFile(identities, []byte(s3Identities), 0o600); err != nil {
		return nil, err
	}
	cmd := exec.Command(program, "server", "-dir", dir, "-ip", loopback, "-ip.bind", loopback, "-master.telemetry=false",
		"-master.peers=none", "-master.volumeSizeLimitMB=64", "-volume.max=32", "-volume.minFreeSpace=0", "-s3", "-s3.port.iceberg=0",
		"-s3.config", identities, "-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock")
	for i, flag := range portFlags {
		cmd.Args = append(cmd.Args, fmt.Sprintf("-%s=%s", flag, ports[i]))
	}
	cmd.Dir, cmd.Env = dir, append(GetClientEnvironment(dir), "HOME="+dir, "WEED_MASTER_VOLUME_GROWTH_COPY_1=1")
	s := &S3{Endpoint: "http://" + loopback + ":" + ports[0], ports: ports}
	s.Process, err = Start(cmd)
	return s, err
}

// CreateBucket returns once the bucket can be written.
func (s *S3) CreateBucket(ctx context.Context) error {
	// A directory of the filer is a bucket. The first write makes its volume, and the second waits for the master.
	fileURL := "http://" + loopback + ":" + s.ports[1] + "/buckets/chef/ready"
	return s.WaitUntil(ctx, "a bucket", func() bool {
		return sendRequest(ctx, http.MethodGet, s.Endpoint+"/status") && sendRequest(ctx, http.MethodPut, fileURL) && sendRequest(ctx, http.MethodPut, fileURL)
	})
}

func sendRequest(ctx context.Context, method, url string) (hasSucceeded bool) {
	request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader("ready"))
	if err != nil {
		return false
	}
	response, err := http.DefaultClient.Do(request)
	return err == nil && response.Body.Close() == nil && response.StatusCode < http.StatusMultipleChoices
}
