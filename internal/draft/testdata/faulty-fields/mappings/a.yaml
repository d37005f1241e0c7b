table: payment
topic: payments
key: row.id
events:
  - contract: shop.v1.Paid
    name: a
    on: insert
    fields:
      unit price: row.amount
      when: row.due
  - contract: shop.v1.Paid
    name: b
    on: insert
    fields:
      when: row.qty
