ALTER TABLE "Refund" ALTER amount TYPE numeric(9,0);
