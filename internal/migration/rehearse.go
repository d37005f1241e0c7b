package migration

import (
	"context"
	"errors"

	"walmap/internal/fault"
	"walmap/internal/finding"
	"walmap/internal/project"
	"walmap/internal/sandbox"
)

// rehearse runs the migrations beside the real pipeline, since only that can tell whether the rows they write halt it.
func rehearse(ctx context.Context, p *project.Project, db *sandbox.Database, files []string) error {
	if err := db.Load(ctx, files[0]); err != nil {
		return err
	}
	run, err := db.Run(ctx, p)
	if err != nil {
		return err
	}
	defer run.Close()
	if err := run.Pass(); isVerdict(err) {
		return nil // these mappings can start only after the migrations, so they never see those rows change
	} else if err != nil {
		return err
	}
	for _, file := range files[1:] {
		if err := db.Load(ctx, file); err != nil {
			return err
		}
		err := run.Pass()
		if halt, ok := errors.AsType[*fault.Halt](err); ok {
			halt.Fixes = sandbox.Mendings(halt)
			return finding.List{halting(file, halt)}
		} else if err != nil {
			return err
		}
	}
	return nil
}

func isVerdict(err error) bool {
	_, halted := errors.AsType[*fault.Halt](err)
	_, unfit := errors.AsType[finding.List](err)
	return halted || unfit
}

func halting(file string, halt *fault.Halt) *finding.Finding {
	return &finding.Finding{
		Place: finding.Place{File: file}, Code: string(halt.Kind),
		Message: "this would halt walmap: " + halt.Cause, Fixes: halt.Fixes,
	}
}
