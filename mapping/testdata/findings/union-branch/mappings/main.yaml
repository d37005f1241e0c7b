table: ticket
topic: out
key: row.id
events:
  - contract: desk.Sold
    on: insert
    fields:
      paid_by:
        count: row.cents
      buyer:
        $type: desk.Buyr
        name: row.note
