table: ticket
topic: out
key: row.id
joins:
  buyer: {table: buyer, match: {id: row.buyer_id}}
events:
  - contract: desk.Counted
    on: becomes
    per: change
    when: buyer.age > 17
    fields:
      count: row.id
