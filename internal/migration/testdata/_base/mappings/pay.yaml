table: pay
topic: payments
key: row.id
events:
  - {contract: shop.Changed, on: [insert, delete], fields: {total: row.id}}
