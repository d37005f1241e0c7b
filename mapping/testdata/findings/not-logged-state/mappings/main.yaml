table: ticket
topic: out
key: row.buyer_id
events:
  - contract: desk.Counted
    on: state
    fields:
      count: row.seats
