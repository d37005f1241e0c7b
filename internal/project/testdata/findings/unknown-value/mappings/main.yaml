table: tickets
topic: out
key: row.id
remember: yes
on_error: skip
events:
  - contract: desk.v1.Noted
    on: [isnert]
  - contract: a.B
    on: insert, update
