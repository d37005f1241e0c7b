table: account
key: row.id
joins:
  branch: {table: branch, match: {id: row.branch}}
  cards: {table: card, match: {account: row.id}, many: true}
events:
  - contract: bank.v1.Changed
    topic: changes
    on: [insert, update, delete]
    fields: {op: event.op, token: row.token}
  - contract: bank.v1.Changed
    name: loaded
    topic: loaded
    on: [snapshot, insert, update, delete]
    fields: {op: event.op, token: row.token}
    headers: {version: row.version}
  - contract: bank.v1.Account
    topic: documents
    on: state
    fields:
      branch: branch.name
      token: row.token
      cards: map(cards, .token)
