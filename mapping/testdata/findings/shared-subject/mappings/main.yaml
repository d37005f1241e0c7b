table: ticket
topic: out
key: row.id
events:
  - contract: desk.Counted
    on: insert
    fields:
      count: row.id
