table: tickets
topic: out
