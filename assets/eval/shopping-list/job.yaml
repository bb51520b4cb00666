request: |
  在 购物清单.txt 的末尾加一行“豆腐”，原有的内容不要动。
followUps:
  - |
    再把 购物清单.txt 里的“牛奶”改成“酸奶”，其他各行不变。
tags: [small, zh, steps]
check: node "$CHECK/check.mjs"
