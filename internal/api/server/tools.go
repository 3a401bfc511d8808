package server

import (
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/mlnx-exporter/mlnx_exporter/config"
	"github.com/mlnx-exporter/mlnx_exporter/internal/action"
	"github.com/mlnx-exporter/mlnx_exporter/internal/action/images"
	"github.com/mlnx-exporter/mlnx_exporter/internal/api"
	"github.com/mlnx-exporter/mlnx_exporter/internal/inventory"
	"github.com/mlnx-exporter/mlnx_exporter/internal/mft"
)

// Tools is what the routes of the firmware tools work with.
type Tools struct {
	action.ToolActions
	Hardware *inventory.Hardware
}

const registerPath = "/devices/{device}/registers/{name}"

// toolRoutes gives the routes that need the firmware tools.
func (s *server) toolRoutes() []route {
	tools := s.Tools
	dryRun := parameter{api.ParamDryRun, "boolean", "Make the checks and change nothing."}
	readRegister := read(registerPath, config.ScopeRegister, "Read a register: "+registerSummaries(), s.readRegister)
	readRegister.query = indexParameters()
	return []route{
		readPort("/devices/{device}/mlxconfig", "Read a card's non-volatile settings", tools.Hardware.Mlxconfig),
		readPort("/devices/{device}/firmware", "Read a card's running and stored firmware", tools.Hardware.Firmware),
		write(http.MethodPatch, "/devices/{device}/mlxconfig", "Change a card's non-volatile settings, for its next reset", tools.Mlxconfig),
		write(http.MethodPost, "/devices/{device}/firmware", "Burn an uploaded image to a card's flash", tools.Firmware),
		write(http.MethodPost, "/devices/{device}/reset", "Reset a card, and put its QoS and ECN back", tools.Reset),

		read("/images", config.ScopeRead, "List the uploaded firmware images", func(c *call) (api.ImageList, error) {
			list, err := tools.Images.List(c.Context())
			return api.ImageList{Images: list}, err
		}),
		{
			method: http.MethodPut, path: "/images/{name}", summary: "Upload a firmware image of up to 256 MiB", scope: config.ScopeFirmware,
			query:  []parameter{{api.ParamSHA256, "string", "The SHA-256, in hex, that the body must have."}, dryRun},
			upload: true, response: reflect.TypeFor[api.Image](), handle: s.putImage,
		},
		{
			method: http.MethodDelete, path: "/images/{name}", summary: "Delete a firmware image", scope: config.ScopeFirmware,
			query: []parameter{dryRun}, handle: s.deleteImage,
		},

		readRegister,
		writeFrom(http.MethodPatch, registerPath, "Write the fields of a register that the configuration lists", tools.Registers,
			func(c *call, fields api.RegisterWrite) action.RegisterRequest {
				return action.RegisterRequest{Name: c.PathValue("name"), Fields: fields}
			}),
	}
}

func (s *server) putImage(c *call) (int, any, error) {
	by, err := c.caller()
	if err != nil {
		return 0, nil, err
	}
	upload := images.Upload{Name: c.PathValue("name"), Body: c.Body, Size: c.ContentLength, SHA256: c.query.Get(api.ParamSHA256)}
	image, err := s.Tools.Images.Put(c.Context(), upload, by)
	return http.StatusOK, image, err
}

func (s *server) deleteImage(c *call) (int, any, error) {
	by, err := c.caller()
	if err == nil {
		err = s.Tools.Images.Delete(c.PathValue("name"), by)
	}
	return http.StatusNoContent, nil, err
}

func (s *server) readRegister(c *call) (api.Register, error) {
	port, err := c.port()
	if err != nil {
		return api.Register{}, err
	}
	chosen := map[string]uint64{}
	for field := range c.query {
		digits, base := c.query.Get(field), 10
		if hex, found := strings.CutPrefix(digits, "0x"); found {
			digits, base = hex, 16
		}
		if chosen[field], err = strconv.ParseUint(digits, base, 64); err != nil {
			return api.Register{}, malformed(field, "%.40q is not a whole number, such as 22 or 0x16", c.query.Get(field))
		}
	}
	return action.ReadRegister(c.Context(), s.Tools.Hardware, port, c.PathValue("name"), chosen)
}

func registerSummaries() string {
	var summaries []string
	for _, name := range slices.Sorted(maps.Keys(mft.Registers)) {
		summaries = append(summaries, name+" ("+mft.Registers[name].Summary+")")
	}
	return strings.Join(summaries, "; ")
}

// indexParameters has the index fields that can be chosen in any register.
func indexParameters() []parameter {
	var parameters []parameter
	for _, name := range slices.Sorted(maps.Keys(mft.Registers)) {
		for _, field := range slices.Sorted(maps.Keys(mft.Registers[name].Choices)) {
			parameters = append(parameters, parameter{field, "integer", "An index field of " + name + "."})
		}
	}
	return parameters
}
