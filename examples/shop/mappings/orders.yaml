table: erp.ord_hdr
topic: shop.orders
key: row.ord_no

codes:
  status: {N: NEW, P: PAID, S: SHIPPED, X: CANCELLED}
  reason: {CU: CUSTOMER_REQUEST, NS: OUT_OF_STOCK, NP: NOT_PAID}

let:
  real: row.ord_typ != "T"
  placed_on: parseDate(row.ord_dt, "YYYYMMDD")
  total: row.tot_cents / 100

joins:
  customer:
    table: erp.cust_mst
    match: {cust_no: row.cust_no}
  lines:
    table: erp.ord_ln
    match: {ord_no: row.ord_no}
    where: it.void_flg != "Y"
    many: true
    order_by: [it.ln_no]
    joins:
      item: {table: erp.itm_mst, match: {itm_cd: it.itm_cd}}

events:
  # Version 1 stays until its last consumer has moved to version 2.
  - contract: shop.orders.v1.OrderPlaced
    on: insert
    per: transaction
    when: real
    fields:
      order_id: row.ord_no
      placed_on: placed_on
      total: total

  - contract: shop.orders.v2.OrderPlaced
    on: insert
    per: transaction
    when: real
    fields:
      order_id: row.ord_no
      placed_on: placed_on
      customer: &customer
        $if: customer != nil
        name: customer.cust_nm
        country: nullIf(customer.ctry_cd, "??")
      lines:
        $each: lines
        $as: line
        product: line.item.itm_nm
        quantity: line.qty
        price: {amount: line.prc_cents / 100, currency: {$value: EUR}}
      total: {amount: total, currency: {$value: EUR}}

  - contract: shop.orders.v1.OrderShipped
    on: becomes
    when: real && row.stat_cd == "S"
    fields:
      order_id: row.ord_no
      shipped_at: atZone(row.shp_ts, "Europe/Berlin")
      tracking_number: nullIf(row.trk_no, "", "N/A")

  - contract: shop.orders.v1.OrderCancelled
    on: becomes
    when: real && row.stat_cd == "X"
    fields:
      order_id: row.ord_no
      reason: code("reason", row.rsn_cd, "OTHER")

  - contract: shop.orders.v1.Order
    on: state
    topic: shop.orders.state
    when: real && row.del_flg != "Y"
    fields:
      order_id: row.ord_no
      status: code("status", row.stat_cd)
      customer: *customer
      total: {amount: total, currency: {$value: EUR}}
