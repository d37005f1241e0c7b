-- An order system ported from a mainframe in 1998 and patched ever since. Nobody dares to change it.
CREATE SCHEMA erp;

CREATE TABLE erp.cust_mst (
    cust_no  integer PRIMARY KEY,
    cust_nm  char(40) NOT NULL,
    ctry_cd  char(2) NOT NULL DEFAULT '??',    -- ?? when nobody asked
    eml_addr varchar(120),
    cr_lmt   integer NOT NULL DEFAULT 0,
    filler1  char(20)
);

CREATE TABLE erp.itm_mst (
    itm_cd    char(8) PRIMARY KEY,
    itm_nm    varchar(60) NOT NULL,
    prc_cents integer NOT NULL,
    cst_cents integer NOT NULL DEFAULT 0       -- what we pay: not for other teams' eyes
);

CREATE TABLE erp.ord_hdr (
    ord_no    bigint PRIMARY KEY,
    cust_no   integer REFERENCES erp.cust_mst, -- NULL for a walk-in sale
    ord_typ   char(1) NOT NULL DEFAULT 'S',    -- S sale, T training
    stat_cd   char(1) NOT NULL DEFAULT 'N',    -- N new, P paid, S shipped, X cancelled
    ord_dt    integer NOT NULL,                -- YYYYMMDD
    tot_cents integer NOT NULL DEFAULT 0,      -- filled in after the lines
    shp_ts    timestamp,                       -- by the warehouse's clock, in Berlin
    trk_no    varchar(30) NOT NULL DEFAULT '', -- '' or N/A for none
    rsn_cd    char(2),                         -- why it was cancelled; clerks invent new codes
    memo      text,
    del_flg   char(1) NOT NULL DEFAULT 'N'     -- rows are never really deleted
);

CREATE TABLE erp.ord_ln (
    ord_no    bigint NOT NULL REFERENCES erp.ord_hdr,
    ln_no     smallint NOT NULL,
    itm_cd    char(8) NOT NULL REFERENCES erp.itm_mst,
    qty       smallint NOT NULL,
    prc_cents integer NOT NULL,
    void_flg  char(1),                         -- Y, N or NULL
    PRIMARY KEY (ord_no, ln_no)
);

-- The one change made for walmap: the log now holds an order's old values too.
ALTER TABLE erp.ord_hdr REPLICA IDENTITY FULL;
