table: ticket
topic: out
key: row.id
events:
  - contract: desk.Counted
    on: state
    name: current
    fields:
      count: row.id
