table: ticket
topic: out
key: row.id
joins:
  buyer:
    table: buyers
    match: {id: row.buyer_id}
    where: it.age > 17
events:
  - contract: desk.Counted
    on: insert
    fields:
      count: buyer.age
