joins:
  a:
events:
  - key: {fields: {a: row.a}}
  - {contract: a.B, on: insert, topic: t}
