table: ticket
topic: out
key: row.id
joins:
  buyer: {table: buyer, match: {id: row.buyer_id}}
let:
  years: buyer.town_id + 1
events:
  - contract: desk.Counted
    on: insert
    fields:
      count: years
