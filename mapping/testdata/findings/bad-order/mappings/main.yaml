table: ticket
topic: out
key: row.id
joins:
  buyers: {table: buyer, match: {id: row.buyer_id}, many: true, order_by: [it, desc(it.agee)]}
events:
  - contract: desk.Counted
    on: insert
    fields:
      count: row.id
