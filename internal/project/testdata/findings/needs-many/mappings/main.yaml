table: tickets
topic: out
key: row.id
joins:
  a: {table: a, match: {id: row.id}, order_by: it.no}
events:
  - contract: desk.v1.Noted
    on: insert
