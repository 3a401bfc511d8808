package server

// Tools is what the routes of the firmware tools work with.
type Tools struct{}

// toolRoutes gives the routes that need the firmware tools.
func (s *server) toolRoutes() []route { return nil }
