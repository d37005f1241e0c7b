table: ticket
topic: out
key: row.id
columns:
  places: {was: [seat]}
events:
  - contract: desk.Counted
    on: insert
    fields:
      count: row.places
