table: ticket
topic: out
key: row.id
joins:
  buyer: {table: buyer, match: {id: row.buyer_id}}
  town: {table: town, match: {id: buyer.town_id}}
events:
  - contract: desk.Noted
    on: state
    fields:
      label: town.name
