table: ticket
topic: out
key: row.id
let:
  twice: once * 2
  once: row.seats
events:
  - contract: desk.Counted
    on: insert
    fields:
      count: twice
