table: ticket
topic: out
key: row.id
events:
  - contract: desk.Counted
    on: update
    fields:
      count: row.seats - old.seats
