table: visit
topic: out
key: row.ticket_id
events:
  - contract: desk.Counted
    on: update
    fields:
      count: old.gate
