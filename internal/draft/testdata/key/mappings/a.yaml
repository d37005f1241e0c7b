table: payment
topic: payments
key: {contract: shop.v1.Paid, fields: {id: row.id}}
events:
  - {contract: Empty, on: insert}
