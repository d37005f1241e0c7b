table: ticket
topic: out
key: row.id
events:
  - contract: desk.Sold
    on: insert
    fields:
      buyer:
        $if: row.note != nil
        name: row.note
