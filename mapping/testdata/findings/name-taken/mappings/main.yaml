table: ticket
topic: out
key: row.id
let:
  buyer: row.buyer_id
joins:
  buyer: {table: buyer, match: {id: row.buyer_id}}
events:
  - contract: desk.Counted
    on: insert
    fields:
      count: row.id
