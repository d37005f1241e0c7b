table: scan
topic: out
key: row.gate
events:
  - contract: desk.Counted
    on: update
    fields:
      count: row.id
