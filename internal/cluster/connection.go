package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"

	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.temporal.io/sdk/log"

	"github.com/chef-symex/chef/chef"
)

// Endpoints is what the client and the workers of a cluster must agree on.
type Endpoints struct {
	// Address is that of Temporal. If it is empty, Temporal's own settings give it.
	Address   string
	TaskQueue string
	// Store is a directory, or the URL of a bucket.
	Store string
	// Version identifies the build of Chef.
	Version string
}

// connection is a client of Temporal, and the store.
type connection struct {
	Endpoints
	temporal client.Client
	store    *Store
}

// connect checks the server, its namespace and the store. An error is a [*chef.UsageError].
func connect(ctx context.Context, endpoints Endpoints, logger *slog.Logger) (_ *connection, err error) {
	c := &connection{Endpoints: endpoints}
	if endpoints.Store == "" {
		return nil, &chef.UsageError{Message: "--store is required: a directory, or a bucket such as s3://NAME"}
	}
	if err = c.dialTemporal(ctx, logger); err == nil {
		c.store, err = OpenStore(ctx, endpoints.Store, logger)
	}
	if err != nil {
		c.close()
		return nil, &chef.UsageError{Message: err.Error()}
	}
	return c, nil
}

func (c *connection) dialTemporal(ctx context.Context, logger *slog.Logger) error {
	options, err := envconfig.LoadDefaultClientOptions()
	if err != nil {
		return fmt.Errorf("cannot read Temporal's client settings: %w", err)
	}
	c.Address = cmp.Or(c.Address, options.HostPort, client.DefaultHostPort)
	options.HostPort, options.Logger = c.Address, log.NewStructuredLogger(logger)
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	if c.temporal, err = client.DialContext(ctx, options); err != nil {
		c.temporal = nil
		return fmt.Errorf("cannot reach Temporal at %s (--address chooses it): %w", c.Address, err)
	}
	request := &workflowservice.DescribeNamespaceRequest{Namespace: cmp.Or(options.Namespace, client.DefaultNamespace)}
	if _, err := c.temporal.WorkflowService().DescribeNamespace(ctx, request); err != nil {
		return errors.Join(fmt.Errorf("cannot use the namespace %s of Temporal at %s", request.Namespace, c.Address), err)
	}
	return nil
}

func (c *connection) close() {
	if c.temporal != nil {
		c.temporal.Close()
	}
	if c.store != nil {
		_ = c.store.Close() // each write has finished
	}
}
