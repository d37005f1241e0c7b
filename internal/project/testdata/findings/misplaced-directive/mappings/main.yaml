table: tickets
topic: out
key: row.id
events:
  - contract: desk.v1.Noted
    on: insert
    fields:
      $if: paid
      a: {$value: 1, b: row.b}
