table: tickets
topic: out
key: row.id
events:
  - contract: desk.v1.Noted
    on: insert
<<<<<<< HEAD
    when: paid
=======
    when: free
>>>>>>> main
