table: outbox
topic: billing.invoices
key: row.aggregateid

# `per: change`, the default, sees an insert even if its transaction deletes the row again.
events:
  - contract: billing.v1.InvoiceIssued
    on: insert
    when: row.type == "InvoiceIssued"
    id: row.id
    fields:
      invoice: row.aggregateid
      amount: row.payload.amount
      due_on: parseDate(row.payload.due, "YYYY-MM-DD")

  # A type that has no contract yet goes out as it is, so that none is passed over.
  - contract: billing.v1.UntypedEvent
    on: insert
    when: row.type != "InvoiceIssued"
    id: row.id
    fields:
      aggregate_type: row.aggregatetype
      type: row.type
      payload: row.payload
