package cli

import (
	"io"
	"sync"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"walmap/internal/finding"
	"walmap/internal/pipeline"
)

// progress draws a bar for the pipeline's long reads. What is written to it appears above the bar.
type progress struct {
	*mpb.Progress
	stop    chan struct{}
	drawing sync.WaitGroup
}

func showProgress(service *pipeline.Pipeline, terminal io.Writer) *progress {
	p := &progress{Progress: mpb.New(mpb.WithOutput(terminal), mpb.WithWidth(40)), stop: make(chan struct{})}
	p.drawing.Go(func() {
		var bar *mpb.Bar
		var label string
		for stopped := false; !stopped; {
			var work pipeline.Work
			select {
			case <-time.After(100 * time.Millisecond):
				work = service.Health().Work
			case <-p.stop:
				stopped = true
			}
			if work.Label != label && bar != nil {
				bar.Abort(true)
				bar = nil
			}
			if label = work.Label; label == "" {
				continue
			}
			if bar == nil {
				bar = p.AddBar(0, mpb.PrependDecorators(decor.Name(finding.Printable(label)+" ")),
					mpb.AppendDecorators(decor.CurrentNoUnit("%d rows  "), decor.AverageSpeed(0, "%.0f/s  "), decor.Elapsed(decor.ET_STYLE_GO)))
			}
			bar.SetTotal(max(work.Estimate, work.Done+1), false) // the estimate may be too low
			bar.SetCurrent(work.Done)
		}
	})
	return p
}

func (p *progress) Close() {
	close(p.stop)
	p.drawing.Wait()
	p.Wait()
}
