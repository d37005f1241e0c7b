table: tickets
topic: out
key: row.id
events:
  - contract: desk.v1.Noted
    on: insert
    topic: _walmap.desk.x
  - {contract: a.B, on: insert, topic: "${TOPIC}"}
  - {contract: a.B, on: insert, topic: my orders}
