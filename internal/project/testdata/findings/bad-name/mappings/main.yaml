table: tickets
topic: out
key: row.id
let:
  net-total: row.a
events:
  - contract: desk.v1.Noted
    on: insert
    each: row.tags
    as: row
