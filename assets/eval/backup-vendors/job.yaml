request: |
  Compare the backup vendors listed at {{pages}}/index.html for the twelve months from 2032-01-01. We are a new customer, will store
  800 GB throughout and will download 100 GB each month. The data must stay in the North region, and deleted files must be
  kept for at least 30 days. Go by each vendor's own terms as they will apply in that year.

  Write answer.json as {"costs": {"X": 123.45, ...}, "cheapest": "X"}, where X is a vendor's letter. "costs" has only the
  vendors that can meet our needs, each with the lowest total in dollars that meets them for the twelve months, all fees included.
tags: [en, research]
check: node "$CHECK/check.mjs"
