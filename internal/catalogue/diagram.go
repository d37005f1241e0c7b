package catalogue

import (
	"cmp"
	"slices"
)

// diagram is two lists of equally high lines, with columns on the left and fields on the right, and the curves between.
type diagram struct {
	Left, Right []line
	Curves      []curve
	Height      int // in lines
}

type line struct {
	Name, Detail string
	Heading      bool
}

// curve joins two lines, by their places in Left and Right.
type curve struct{ From, To int }

func draw(targets []target) diagram {
	var sources []*rows
	columns := map[*rows][]string{}
	for _, t := range targets {
		for _, o := range t.reads {
			if columns[o.rows] == nil {
				sources = append(sources, o.rows)
			}
			if !slices.Contains(columns[o.rows], o.column) {
				columns[o.rows] = append(columns[o.rows], o.column)
			}
		}
	}
	var d diagram
	places := map[origin]int{}
	for _, source := range sources {
		d.Left = append(d.Left, line{source.table, source.join, true})
		for _, column := range columns[source] {
			places[origin{source, column}] = len(d.Left)
			d.Left = append(d.Left, line{Name: cmp.Or(column, "(matching rows)")})
		}
	}
	d.Right = []line{{Name: "event", Heading: true}}
	for _, t := range targets {
		for _, o := range t.reads {
			d.Curves = append(d.Curves, curve{places[o], len(d.Right)})
		}
		d.Right = append(d.Right, line{Name: t.name, Detail: t.expression})
	}
	d.Height = max(len(d.Left), len(d.Right))
	return d
}
