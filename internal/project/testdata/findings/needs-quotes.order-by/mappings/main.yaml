table: tickets
topic: out
key: row.id
joins:
  a: {table: lines, match: {id: row.id}, many: true, order_by: [round(it.a, 1), it.b ? 1 : 2]}
events:
  - contract: desk.v1.Noted
    on: insert
