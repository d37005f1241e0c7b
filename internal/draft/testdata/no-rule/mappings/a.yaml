table: payment
topic: payments
key: row.id
events:
  - contract: shop.v1.Payed
    on: insert
    fields:
      id: row.id
