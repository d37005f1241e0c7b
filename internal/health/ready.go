package health

import (
	"errors"
	"fmt"
	"time"

	"walmap/internal/fault"
	"walmap/internal/pipeline"
)

// unready gives why the instance is not ready, or nothing. The endpoint is open to all who can reach it, so it names
// the system that is down and leaves its address and its answer to the log.
func (s *Server) unready(h pipeline.Health) string {
	outside, isOutage := errors.AsType[*fault.Outside](h.Problem)
	switch {
	case isOutage:
		return "waiting for " + outside.System
	case *s.registry.Load() != nil:
		return "waiting for " + fault.Registry
	case h.Phase == pipeline.Starting || h.Phase == pipeline.Interrupted:
		return "starting"
	case h.Lag > s.config.MaxLag:
		return fmt.Sprintf("%s, with a lag of %v, above max_lag (%v)", h.Phase, h.Lag.Round(time.Millisecond), s.config.MaxLag)
	}
	return ""
}
