-- Three statements place an order. Consumers get it whole, in both versions of the contract.
BEGIN;
INSERT INTO erp.ord_hdr (ord_no, cust_no, ord_dt) VALUES (1001, 1, 20260302);
INSERT INTO erp.ord_ln VALUES (1001, 1, 'KTL-01', 1, 4990), (1001, 2, 'MUG-07', 2, 750);
UPDATE erp.ord_hdr SET tot_cents = 6490 WHERE ord_no = 1001;
COMMIT;

-- A column that no contract shows is nobody's business.
UPDATE erp.ord_hdr SET memo = 'ring twice' WHERE ord_no = 1001;

-- A status letter becomes a business event, and the warehouse's local time an instant.
UPDATE erp.ord_hdr SET stat_cd = 'S', shp_ts = '2026-03-03 09:30', trk_no = 'JD0146' WHERE ord_no = 1001;

-- What is rolled back never happened.
BEGIN;
UPDATE erp.ord_hdr SET stat_cd = 'X' WHERE ord_no = 1001;
ROLLBACK;

-- A change to a customer reaches the orders that show it.
UPDATE erp.cust_mst SET ctry_cd = 'NL' WHERE cust_no = 2;

-- walmap remembers the old price, which this table does not log.
UPDATE erp.itm_mst SET prc_cents = 690 WHERE itm_cd = 'MUG-07';

-- A soft delete takes the cancelled order off the state topic.
UPDATE erp.ord_hdr SET stat_cd = 'X', rsn_cd = 'CU', del_flg = 'Y' WHERE ord_no = 1000;
