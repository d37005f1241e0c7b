table: ERP."Orders"
topic: shop.orders
key: row.ord_no
remember: true
on_error: dead_letter
on_truncate: delete
codes:
  status: {N: no, 010: 007, on: off}
let:
  total: row.tot_cents / 100
columns:
  status: {was: stat_cd}
  gift: {default: N}
  total: {from_type: {integer: it / 100}}
joins:
  lines:
    table: erp.ord_ln
    match: {ord_no: row.ord_no}
    where: it.void_flg != "Y"
    many: true
    within: transaction
    order_by: [it.ln_no, desc(it.qty)]
    columns: {qty: {was: [amount, count]}}
    joins:
      item: {table: erp.itm_mst, match: {itm_cd: it.itm_cd}}
events:
  - contract: shop.v1.Placed
    on: [insert, snapshot]
    per: transaction
    when: >-
      row.kind != "T"
        && total > 0
    each: row.tags
    as: tag
    id: row.uuid
    headers: {origin: row.source}
    fields: &common
      order_id: row.ord_no
      currency: {$value: EUR}
      labels: {$value: [a, {b: null}]}
      lines:
        $if: lines != nil
        $each: lines
        $as: line
        $type: shop.v1.Line
        quantity: line.qty
  - contract: shop.v1.Order
    name: current
    on: state
    topic: shop.state
    key: {contract: shop.v1.Key, fields: {number: row.ord_no}}
    fields:
      <<: *common
      currency: '"USD"'
