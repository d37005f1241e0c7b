table: tickets
topic: out
key: row.id
events:
  - contract: desk.v1.Noted
    on: insert
    fields:
      a: !paid
      b: ! paid
      c: !row.paid && row.free  # why
      d: !(row.a || row.b)
      e: !row["Odd Name"]
      f: {g: !paid, h: row.h}
