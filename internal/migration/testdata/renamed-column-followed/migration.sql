ALTER TABLE ord RENAME cents TO amount;
