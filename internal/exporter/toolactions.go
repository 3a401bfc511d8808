package exporter

import (
	"github.com/mlnx-exporter/mlnx_exporter/internal/action"
	"github.com/mlnx-exporter/mlnx_exporter/internal/api/server"
)

// setUpToolActions registers the kinds that need the firmware tools, and gives what their routes work with.
func (e *Exporter) setUpToolActions() server.Tools {
	return server.Tools{ToolActions: action.RegisterTools(e.engine, e.hardware, e.flags.actions.allowBurn), Hardware: e.hardware}
}
