table: tickets
topic: out
key: row.id
colour: red
joins:
  a: {table: a, match: {id: row.id}, mny: true}
events:
  - contract: desk.v1.Noted
    on: insert
    wen: paid
    fields:
      a: {$iff: paid}
