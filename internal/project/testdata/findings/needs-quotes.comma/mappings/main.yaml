table: tickets
topic: out
key: row.id
events:
  - contract: desk.v1.Noted
    on: insert
    fields:
      a: {name: nullIf(row.ref, row.note), other: row.ref}
      b: {name: row.a + ", " + row.b}
      c: {name: code("status", row.s, "none")}
      d: {$value: Ready, steady, go}
      e: {name: row["Odd Name"], other: paid ? 1 : 2}
      f: {
        name: row.tags[0],
        other: round(row.a, 2) }
