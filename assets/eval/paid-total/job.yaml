request: |
  Add up the amounts of the orders in orders.csv whose status is paid. Write the total to total.txt: only the number.
tags: [small, en, documents]
check: node "$CHECK/check.mjs"
