table: tickets
topic: out
key: row.id
events:
  - contract: desk.v1.Noted
    on: insert
    fields:
      a: paid ? row.note : row.ref
      b: paid ? "yes" : "no"
      c: paid ? 'yes' : 'no'
      d: paid ? "it's" : "no"
      e: row.a + ": " + row.b
      f: paid
        ? row.note
        : row.ref
      g:
        paid ? row.note : row.ref
      h: paid ? row.note: row.ref
      i: paid ?
        row.note : row.ref
