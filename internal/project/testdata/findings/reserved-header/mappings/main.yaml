table: tickets
topic: out
key: row.id
events:
  - contract: desk.v1.Noted
    on: insert
    headers:
      ce_type: row.a
      ce_id: row.id
      Content-Type: row.b
