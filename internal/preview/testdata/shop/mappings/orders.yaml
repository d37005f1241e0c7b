table: ord
topic: orders
key: row.id
remember: true
joins:
  lines: {table: line, match: {ord_id: row.id}, many: true}
events:
  - contract: Order
    on: state
    topic: orders.state
    key: {contract: Counted, fields: {count: row.id}}
    headers: {lines: len(lines)}
    fields:
      cents: row.cents
      products: map(lines, .product)
  - contract: Counted
    on: snapshot
    each: row.tags
    fields: {count: int(it)}
  - contract: Counted
    name: placed
    on: insert
    fields: {count: row.cents}
