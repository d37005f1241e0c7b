table: payment
topic: payments
key: row.id
events:
  - contract: shop.v1.Paid
    name: card
    on: insert
    fields:
      total: row.qty
      by: {$type: shop.v1.Card, last4: row.label}
      due: nil
  - contract: shop.v1.Paid
    name: cash
    on: insert
    fields:
      total: row.amount
      by: {$type: shop.v1.Cash, till: row.qty}
      due: row.due
      change: row.amount
