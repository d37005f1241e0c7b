table: ticket
topic: out
key: row.id
joins:
  buyer: {table: buyer, match: {ib: row.buyer_id}}
events:
  - contract: desk.Counted
    on: insert
    fields:
      count: buyer.age
