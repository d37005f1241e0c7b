table: scan
topic: out
key: row.id
events:
  - contract: desk.Counted
    on: update
    fields:
      count: old.gate
