table: ticket
topic: out
key: row.id
columns:
  cents: {from_type: {integer: it / 100}}
events:
  - contract: desk.Counted
    on: insert
    fields:
      count: row.id
