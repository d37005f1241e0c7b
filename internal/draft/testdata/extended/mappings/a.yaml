table: payment
topic: payments
key: row.id
events:
  - contract: shop.v1.Paid
    on: insert
    fields:
      id: row.id
      total: {amount: row.amount, currency: {$value: EUR}}
      lines: {$each: row.tags, tag: it}
      due_on: row.due
      details: {method: row.label}
