table: ticket
topic: out
key: row.id
events:
  - contract: desk.Noted
    on: insert
    fields:
      label: "no charge"
  - {contract: desk.Noted, name: euro, on: insert, fields: {label: "EUR"}}
  - {contract: desk.Noted, name: link, on: insert, fields: {label: "https://shop.example/help"}}
  - {contract: desk.Noted, name: release, on: insert, fields: {label: "1.10"}}
