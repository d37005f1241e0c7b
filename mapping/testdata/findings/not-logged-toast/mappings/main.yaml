table: ticket
topic: out
key: row.id
events:
  - contract: desk.Noted
    on: update
    fields:
      label: row.note
