table: tickets
topic: out
key: row.id
let:
  twice: row.id * 2
joins:
  buyer: {table: buyer, match: {id: row.buyer_id}}
events:
  - contract: desk.Counted
    on: insert
    when: changed(row.seats)
    fields:
      count: twice
