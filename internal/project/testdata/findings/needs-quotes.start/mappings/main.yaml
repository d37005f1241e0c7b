table: tickets
topic: out
key: row.id
events:
  - contract: desk.v1.Noted
    on: insert
    fields:
      a: "ORD-" + row.ref
      b: [row.a, row.b]
      c: [1, 2] == row.sizes
      d: `raw`
      e: - row.a
      f: ""
