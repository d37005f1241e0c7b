table: ticket
topic: out
key: row.id
events:
  - contract: desk.Counted
    on: insert
    id: event.id + "-1"
    fields:
      count: row.id
