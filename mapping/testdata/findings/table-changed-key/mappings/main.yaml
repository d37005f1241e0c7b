table: ticket
topic: out
key: '"all"'
events:
  - contract: desk.Counted
    on: state
    fields:
      count: 1
