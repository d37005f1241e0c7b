table: ticket
topic: out
key: row.id
events:
  - contract: desk.Noted
    on: insert
    fields:
      label: row.note
