table: ticket
topic: out
key: row.id
events:
  - contract: desk.Counted
    on: insert
    name: other
    fields:
      count: row.cents
