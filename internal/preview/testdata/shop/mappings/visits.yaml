table: visit
topic: visits
key: row.page
events:
  - {contract: Counted, on: insert, fields: {count: 1}}
