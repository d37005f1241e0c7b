table: tickets
topic: tickets
key: row.id
let:
  cents: row["Net <Price>"]
  euros: cents / 100
  unused: row.secret
joins:
  owner: {table: staff, match: {id: row.owner_id}}
  notes:
    table: notes
    match: {ticket_id: row.id}
    many: true
    joins:
      author: {table: staff, match: {id: it.author_id}}
events:
  - contract: desk.v2.Opened
    on: [insert, snapshot]
    when: row.title != "</script>`"
    headers: {tenant: 'hmac("pii", row.tenant)'}
    fields:
      price: euros
      urgent: {$value: NO}
      note_count: len(notes)
      authors: 'map(filter(notes, .public), .author?.name)'
      last_note: 'let n = notes[-1]; n.body.text'
      thread:
        $each: notes
        $as: note
        text: note.text
      owner: {$if: owner != nil, text: owner.name}
  - contract: desk.v1.Opened
    on: insert
    each: row.tags
    fields: {tag: it}
  - contract: desk.v1.Opened
    on: state
    topic: open
    key: {contract: desk.Key, fields: {id: row.id}}
    fields: {tag: row.title}
