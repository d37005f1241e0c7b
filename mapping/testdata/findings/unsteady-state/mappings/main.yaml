table: '"Refund"'
topic: out
key: row.id
events:
  - contract: desk.Counted
    on: state
    when: changed(row.amount)
    fields:
      count: row.id
