request: |
  看一下 库存.csv，把数量少于 10 的商品写到 补货.txt 里。每行一个商品名，不要写别的内容。
tags: [small, zh, documents]
check: node "$CHECK/check.mjs"
