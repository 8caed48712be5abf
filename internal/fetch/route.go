package fetch

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/chef-symex/chef/internal/cache"
)

// route is one way to obtain a source or a tool.
type route struct {
	name string
	run  func() error
}

// tryRoutes runs each route in order until one's result passes the check. Its error has every route's.
func tryRoutes(ctx context.Context, progress io.Writer, description string, routes []route, check func() error) error {
	failures := errors.New("no route worked")
	for _, r := range routes {
		cache.Report(progress, "%s (%s)", description, r.name)
		err := r.run()
		if err == nil {
			err = check()
		}
		if err == nil {
			return nil
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		failures = fmt.Errorf("%w\n  %s: %w", failures, r.name, err)
	}
	return failures
}
