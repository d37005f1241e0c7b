table: ticket
topic: out
key: row.id
columns:
  seats: {default: 1}
events:
  - contract: desk.Counted
    on: insert
    fields:
      count: row.id
