table: payment
topic: payments
key: row.id
events:
  - contract: shop.v1.Paid
    on: insert
    fields:
      id: row.idd
