table: ticket
topic: out
key: row.id
columns:
  note: {from_type: {integer: it / 100}}
events:
  - contract: desk.Counted
    on: insert
    fields:
      count: len(row.note)
