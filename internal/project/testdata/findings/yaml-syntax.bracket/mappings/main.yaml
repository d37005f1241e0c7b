table: tickets
topic: out
key: row.id
events:
  - contract: desk.v1.Noted
    on: insert
    fields: {a: row.a
    when: paid
