table: ord
topic: orders
key: row.id
events:
  - contract: shop.Changed
    on: [insert, update, delete]
    fields:
      total: row.amount
columns:
  amount: {was: [cents]}
