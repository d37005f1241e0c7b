table: tickets
topic: out
key: row.id
events:
  - contract: desk.v1.Noted
    on: [state, insert]
