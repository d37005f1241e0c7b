table: ticket
topic: out
key: row.id
events:
  - contract: desk.Countd
    on: insert
    fields:
      count: row.seat
