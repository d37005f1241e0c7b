table: ord
topic: orders
key: row.id
events:
  - contract: shop.Changed
    on: [insert, snapshot]
    fields:
      total: row.cents
on_error: dead_letter
