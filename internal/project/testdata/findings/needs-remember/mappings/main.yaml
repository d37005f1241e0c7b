table: tickets
topic: out
key: row.id
on_truncate: delete
events:
  - contract: desk.v1.Noted
    on: insert
