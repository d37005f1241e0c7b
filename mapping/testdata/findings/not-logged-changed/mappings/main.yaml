table: ticket
topic: out
key: row.id
events:
  - contract: desk.Counted
    on: update
    when: changed(row.seats)
    fields:
      count: row.id
