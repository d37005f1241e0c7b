table: ticket
topic: out
key: row.id
events:
  - contract: desk.Noted
    on: insert
    when: row.stage == "payd" || row.stage in ["booked", "Used", nil]
    fields:
      label: row.stage
