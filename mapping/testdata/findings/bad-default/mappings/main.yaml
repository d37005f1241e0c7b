table: ticket
topic: out
key: row.id
columns:
  seats: {default: many}
  cents: {default: [1]}
events:
  - contract: desk.Counted
    on: insert
    fields:
      count: row.seats
