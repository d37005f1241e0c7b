table: tickets
topic: out
key: row.id
events:
  - contract: desk.v1.Noted
    on: insert
    fields:
      a: any([1, 2], # == row.id)
      b: row.street + " #" + row.no # why
      c: row.c # only a comment
      d: count(row.sizes, # > 1 &&
        # < 9) + 1
