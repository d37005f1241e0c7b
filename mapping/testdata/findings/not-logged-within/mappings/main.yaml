table: ticket
topic: out
key: row.id
joins:
  buyer: {table: buyer, match: {id: row.buyer_id}, within: transaction}
events:
  - contract: desk.Noted
    on: insert
    fields:
      label: buyer.name
