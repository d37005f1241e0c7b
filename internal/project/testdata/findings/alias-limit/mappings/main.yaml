table: tickets
topic: out
key: row.id
let: &all {a: *all}
events:
  - contract: desk.v1.Noted
    on: insert
