table: ticket
topic: out
key: row.id
joins:
  buyer: {table: buyer, match: {id: row.note}}
events:
  - contract: desk.Counted
    on: insert
    fields:
      count: row.id
