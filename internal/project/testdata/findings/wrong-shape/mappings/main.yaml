table: [a, b]
let: total
events:
  contract: desk.v1.Noted
