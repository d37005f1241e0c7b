table: ticket
topic: out
key: row.id
events:
  - contract: desk.Counted
    on: becomes
    when: row.seats > 4
    fields:
      count: row.id
