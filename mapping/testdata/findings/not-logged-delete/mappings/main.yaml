table: ticket
topic: out
key: row.id
let:
  price: row.cents
events:
  - contract: desk.Counted
    on: delete
    fields:
      count: price
