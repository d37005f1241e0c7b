table: ticket
topic: out
key: row.id
let:
  home: buyer.town_id
joins:
  buyer: {table: buyer, match: {id: row.buyer_id}}
  town: {table: town, match: {id: home}}
  same: {table: town, match: {id: it.id}}
events:
  - contract: desk.Counted
    on: insert
    fields:
      count: row.id
