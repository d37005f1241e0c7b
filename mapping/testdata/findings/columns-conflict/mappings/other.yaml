table: ticket
topic: out
key: row.id
columns:
  seats: {default: 2}
events:
  - contract: desk.Counted
    on: insert
    name: other
    fields:
      count: row.id
