table: ticket
topic: out
key: row.id
joins:
  visits: {table: visit, match: {ticket_id: row.id}, many: true}
events:
  - contract: desk.Counted
    on: insert
    fields:
      count: len(visits)
