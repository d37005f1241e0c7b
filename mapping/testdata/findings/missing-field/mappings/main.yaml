table: ticket
topic: out
key: row.id
events:
  - contract: desk.Sold
    on: insert
    fields:
      paid_by:
        $type: desk.Counted
