table: tickets
topic: out
key: row.id
# für später
events:
  - contract: desk.v1.Noted
    on: insert
