INSERT INTO erp.cust_mst (cust_no, cust_nm, ctry_cd, eml_addr) VALUES
    (1, 'Corner Café', 'DE', 'cafe@example.com'),
    (2, 'Harbour Hotel', '??', NULL);

INSERT INTO erp.itm_mst (itm_cd, itm_nm, prc_cents, cst_cents) VALUES
    ('KTL-01', 'Kettle', 4990, 2100),
    ('MUG-07', 'Mug', 750, 180);

INSERT INTO erp.ord_hdr (ord_no, cust_no, stat_cd, ord_dt, tot_cents) VALUES (1000, 2, 'P', 20260227, 9000);
INSERT INTO erp.ord_ln (ord_no, ln_no, itm_cd, qty, prc_cents) VALUES (1000, 1, 'MUG-07', 12, 750);
