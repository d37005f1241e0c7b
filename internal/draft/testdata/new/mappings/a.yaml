table: payment
topic: payments
key: row.id
events:
  - contract: shop.v1.Paid
    on: insert
    fields:
      id: row.id
      due_on: row.due
      days_late: row.paid - row.due
      total: row.amount * row.qty
      cents: row.qty / 100
      share: round(row.amount / row.qty, 3)
      rate: row.rate
      at: event.time
      grace: duration("90m")
      bulk: row.qty > 10
      note: row.body.note
      tags: row.tags
      nothing: nil
      currency: {$value: EUR}
      branch: {$value: 010}
      version: {$value: 2}
      vat: {$value: 0.19}
      limits: {$value: {a: [1, 2.5]}}
      details:
        $if: row.qty > 0
        method: upper(row.label)
      lines:
        $each: row.tags
        tag: it
