package backfill

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/time/rate"

	"walmap/capture"
	"walmap/capture/change"
)

const (
	chunkBytes      = 4 << 20 // live events wait while a chunk is mapped
	firstChunkRows  = 64      // until the size of the rows is known
	mostChunkRows   = 20_000
	chunksPerSecond = 4       // under a rate
	searchedRows    = 100_000 // for one chunk, under a condition
	keysPerQuery    = 200
)

// walker reads chunks.
type walker struct {
	source  *capture.Source
	spec    Spec
	key     []string
	sight   *sight
	reader  *capture.Reader // nil until it is needed
	spool   spool
	limiter *rate.Limiter
	limit   int // rows in the next chunk
	owed    int // rows that the limiter has yet to be asked for
}

func newWalker(source *capture.Source, spec Spec, sight *sight) *walker {
	w := &walker{source: source, spec: spec, key: capture.ReadKey(spec.Table), sight: sight, spool: spool{folder: spec.Folder}}
	w.limiter = rate.NewLimiter(rate.Inf, mostChunkRows)
	if spec.Rate > 0 {
		w.limiter = rate.NewLimiter(rate.Limit(spec.Rate), min(max(spec.Rate/chunksPerSecond, 1), mostChunkRows))
	}
	w.limit = min(firstChunkRows, w.limiter.Burst())
	return w
}

func (w *walker) close() {
	w.spool.close()
	w.hangUp()
}

func (w *walker) hangUp() {
	if w.reader != nil {
		w.reader.Close()
		w.reader = nil
	}
}

// read gives the chunk that follows a progress, or one that holds the error.
func (w *walker) read(ctx context.Context, progress Progress) *Chunk {
	for {
		var chunk *Chunk
		var err error
		if w.key == nil {
			chunk, err = w.readWhole(ctx)
		} else {
			chunk, err = w.readChunk(ctx, progress)
		}
		if err == nil {
			return chunk
		}
		w.close()
		if !errors.Is(err, capture.ErrRewritten) {
			return &Chunk{err: err}
		}
	}
}

// open waits for the transactions that the ledger cannot know of: those that wrote before the table was published, and
// those that were streamed before it began to watch and are not visible yet. The first wait may be long, and keeps the
// ledger from growing meanwhile.
func (w *walker) open(ctx context.Context) (err error) {
	relations := []uint32{w.spec.Table.OID}
	for _, leaf := range w.spec.Table.Leaves {
		relations = append(relations, leaf.OID)
	}
	for range 2 {
		if err := w.source.AwaitWriters(ctx, relations); err != nil {
			return err
		}
		w.sight.watching.Store(true)
	}
	if w.reader, err = w.source.NewReader(ctx); err != nil {
		return err
	}
	if err := w.reader.Begin(ctx); err != nil {
		return err
	}
	return w.checkWhere(ctx)
}

func (w *walker) checkWhere(ctx context.Context) error {
	if w.spec.Where == "" {
		return nil
	}
	return w.reader.CheckWhere(ctx, w.spec.Table.Name, w.spec.Where)
}

func (w *walker) readChunk(ctx context.Context, progress Progress) (*Chunk, error) {
	if err := w.limiter.WaitN(ctx, w.owed); err != nil {
		return nil, err
	}
	begin := w.open
	if w.reader != nil {
		begin = w.reader.Begin
	}
	if err := begin(ctx); err != nil {
		return nil, err
	}
	chunk := &Chunk{visibility: w.reader.Visibility, after: progress.After, last: progress.Last, walked: progress.Walked}
	w.sight.latest.Store(chunk.visibility)
	at, err := w.source.Horizon(ctx)
	if err != nil {
		return nil, err
	}
	chunk.At = at
	if err := w.seekMoved(ctx, chunk, progress); err != nil {
		return nil, err
	}
	for i := range chunk.rows {
		chunk.rows[i].sought = true
	}
	if !chunk.walked && !chunk.full() {
		if err := w.walk(ctx, chunk); err != nil {
			return nil, err
		}
	}
	if err := w.reader.End(ctx); err != nil {
		return nil, err
	}
	if w.owed = min(len(chunk.rows), w.limiter.Burst()); w.owed > 0 {
		rowBytes := chunk.memory.size / len(chunk.rows)
		w.limit = min(4*w.limit, w.limiter.Burst(), 1+chunkBytes/2/rowBytes)
	}
	return chunk, nil
}

// selection gives the rows that the load is about, under further conditions.
func (w *walker) selection(conditions ...string) capture.Selection {
	if w.spec.Where != "" {
		conditions = append(slices.Clip(conditions), w.spec.Where)
	}
	if w.spec.Only != nil {
		conditions = append(slices.Clip(conditions), anyOf(w.spec.Only))
	}
	return capture.Selection{Table: w.spec.Table, Columns: w.spec.Columns, Where: conditions}
}

func anyOf(keys []capture.Cursor) string {
	conditions := []string{"false"}
	for _, k := range keys {
		conditions = append(conditions, k.Condition("="))
	}
	return strings.Join(conditions, " OR ")
}

// behind gives the condition that a key lies where the walk will not come. Only the server knows the order of keys.
func behind(p Progress) string {
	conditions := []string{strconv.FormatBool(p.Walked)}
	if p.After.Values != nil {
		conditions = append(conditions, p.After.Condition("<="))
	}
	if p.Last.Values != nil {
		conditions = append(conditions, p.Last.Condition(">"))
	}
	return strings.Join(conditions, " OR ")
}

// passed tells which keys lie behind. It is for the time between two reads.
func (w *walker) passed(ctx context.Context, p Progress, keys []key) (map[key]bool, error) {
	if len(keys) == 0 {
		return nil, nil
	}
	if err := w.reader.Begin(ctx); err != nil {
		return nil, err
	}
	passed := map[key]bool{}
	for batch := range slices.Chunk(keys, keysPerQuery) {
		var values [][]string
		for _, k := range batch {
			values = append(values, k.values())
		}
		err := w.reader.Sift(ctx, w.spec.Table, values, behind(p), func(i int) { passed[batch[i]] = true })
		if err != nil {
			return nil, err
		}
	}
	return passed, w.reader.End(ctx)
}

// seekMoved reads the rows that have moved to where the walk will not come.
func (w *walker) seekMoved(ctx context.Context, chunk *Chunk, progress Progress) error {
	for batch := range slices.Chunk(progress.Moved, keysPerQuery) {
		var keys []capture.Cursor
		for _, values := range batch {
			keys = append(keys, capture.Cursor{Columns: w.key, Values: values})
		}
		if err := w.reader.Select(ctx, w.selection(anyOf(keys), behind(progress)), chunk.add); err != nil || chunk.full() {
			return err
		}
		chunk.sought = append(chunk.sought, batch...)
	}
	return nil
}

// walk reads the next range of keys.
func (w *walker) walk(ctx context.Context, chunk *Chunk) (err error) {
	if chunk.last.Values == nil {
		if chunk.last, err = w.find(ctx, capture.Selection{Descending: true}); err != nil || chunk.last.Values == nil {
			chunk.walked = true
			return err
		}
	}
	var bounds []string
	if chunk.after.Values != nil {
		bounds = append(bounds, chunk.after.Condition(">"))
	}
	end, isLast := chunk.last, true
	if w.spec.Where != "" { // few rows may match, and the read must still be short
		nearer, err := w.find(ctx, capture.Selection{Where: append(bounds, end.Condition("<")), Offset: searchedRows})
		if err != nil {
			return err
		}
		if nearer.Values != nil {
			end, isLast = nearer, false
		}
	}
	selection, before := w.selection(append(bounds, end.Condition("<="))...), len(chunk.rows)
	selection.Limit = w.limit
	if err := w.reader.Select(ctx, selection, chunk.add); err != nil {
		return err
	}
	if len(chunk.rows)-before == w.limit || chunk.full() {
		end.Values, isLast = chunk.rows[len(chunk.rows)-1].key(len(w.key)).values(), false
	}
	chunk.after, chunk.walked = end, isLast
	return nil
}

// find gives the key of a selection's first row, or the zero Cursor.
func (w *walker) find(ctx context.Context, selection capture.Selection) (capture.Cursor, error) {
	selection.Table, selection.Limit = w.spec.Table, 1
	err := w.reader.Select(ctx, selection, func(*change.Change) error { return nil })
	return w.reader.Cursor(), err
}
