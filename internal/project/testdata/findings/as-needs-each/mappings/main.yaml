table: tickets
topic: out
key: row.id
events:
  - contract: desk.v1.Noted
    on: insert
    as: tag
    fields:
      a: {$as: line}
