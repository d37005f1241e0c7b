table: tickets
topic: out
key: row.id
joins:
  a: {table: a, match: {}}
events:
  - contract: desk.v1.Noted
    on: insert
    when:
    fields:
      colour:
        $value: #fff
