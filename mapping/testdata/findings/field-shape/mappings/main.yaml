table: ticket
topic: out
key: row.id
events:
  - contract: desk.Sold
    on: insert
    fields:
      seats:
        name: row.note
      guests:
        name: row.note
      buyer:
        $each: '[1]'
        name: row.note
      gates:
        $each: '[1]'
        gate: it
