table: ticket
topic: out
key: row.id
events:
  - contract: desk.Noted
    on: insert
    fields:
      label: "no charge"
  - {contract: desk.Noted, name: euro, on: insert, fields: {label: "EUR"}}
