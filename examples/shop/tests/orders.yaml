setup: [db/schema.sql, db/seed.sql]

tests:
  - name: an order is announced once, whole, and without its voided line
    when: |
      BEGIN;
      INSERT INTO erp.ord_hdr (ord_no, cust_no, ord_dt) VALUES (7, 1, 20260302);
      INSERT INTO erp.ord_ln VALUES (7, 2, 'MUG-07', 2, 750), (7, 1, 'KTL-01', 1, 4990);
      INSERT INTO erp.ord_ln VALUES (7, 3, 'MUG-07', 9, 750, 'Y');
      UPDATE erp.ord_hdr SET tot_cents = 6490 WHERE ord_no = 7;
      COMMIT;
    expect:
      - contract: shop.orders.v1.OrderPlaced
        key: "7"
        value: {order_id: 7, placed_on: "2026-03-02", total: "64.90"}
      - contract: shop.orders.v2.OrderPlaced
        key: "7"
        value:
          customer: {name: Corner Café, country: DE}
          lines:
            - {product: Kettle, quantity: 1, price: {amount: "49.90"}}
            - {product: Mug, quantity: 2, price: {amount: "7.50"}}
          total: {amount: "64.90", currency: EUR}
      - contract: shop.orders.v1.Order
        key: "7"
        value: {status: NEW}

  - name: a walk-in sale has no customer
    when: INSERT INTO erp.ord_hdr (ord_no, ord_dt) VALUES (7, 20260302)
    expect:
      - contract: shop.orders.v1.OrderPlaced
      - contract: shop.orders.v2.OrderPlaced
        value: {customer: null, lines: []}
      - contract: shop.orders.v1.Order
        value: {customer: null}

  - name: training orders stay inside the ERP
    when: |
      INSERT INTO erp.ord_hdr (ord_no, ord_typ, ord_dt) VALUES (7, 'T', 20260302);
      UPDATE erp.ord_hdr SET stat_cd = 'S' WHERE ord_no = 7;
    expect: []

  - name: shipping an order announces it, in UTC
    when: UPDATE erp.ord_hdr SET stat_cd = 'S', shp_ts = '2026-07-01 09:30', trk_no = 'N/A' WHERE ord_no = 1000
    expect:
      - contract: shop.orders.v1.OrderShipped
        key: "1000"
        value: {shipped_at: "2026-07-01T07:30:00Z", tracking_number: null}
      - contract: shop.orders.v1.Order
        value: {status: SHIPPED}

  - name: editing a shipped order does not ship it again
    given: UPDATE erp.ord_hdr SET stat_cd = 'S' WHERE ord_no = 1000
    when: UPDATE erp.ord_hdr SET trk_no = 'JD0146', memo = 'left with a neighbour' WHERE ord_no = 1000
    expect: []

  - name: a reason that a clerk invented is OTHER
    when: UPDATE erp.ord_hdr SET stat_cd = 'X', rsn_cd = 'ZZ' WHERE ord_no = 1000
    expect:
      - contract: shop.orders.v1.OrderCancelled
        value: {reason: OTHER}
      - contract: shop.orders.v1.Order
        value: {status: CANCELLED}

  - name: renaming a customer refreshes their orders
    when: UPDATE erp.cust_mst SET cust_nm = 'Harbour Inn' WHERE cust_no = 2
    expect:
      - contract: shop.orders.v1.Order
        key: "1000"
        value:
          customer: {name: Harbour Inn, country: null}

  - name: a soft delete is a tombstone
    when: UPDATE erp.ord_hdr SET del_flg = 'Y' WHERE ord_no = 1000
    expect:
      - contract: shop.orders.v1.Order
        key: "1000"
        value: null
