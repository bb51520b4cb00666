request: |
  Work out what each customer account has overdue at the end of 2031-06-30, from invoices.csv, payments.json and
  notes.txt, by the rules in policy.md. Write overdue.csv with the header `account,invoices,amount` and one row, in any order, for each
  account that has something overdue: its code, the number of its overdue invoices, and their unpaid total in dollars.
tags: [en, documents]
check: node "$CHECK/check.mjs"
