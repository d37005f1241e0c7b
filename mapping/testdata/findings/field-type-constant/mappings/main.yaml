table: ticket
topic: out
key: row.id
events:
  - contract: desk.Sold
    on: insert
    fields:
      seats: 3000000000
      tier: {$value: CIRCEL}
