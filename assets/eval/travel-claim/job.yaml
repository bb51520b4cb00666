request: |
  请按 {{pages}}/index.html 上的公司制度，算出 行程.md 里这次出差能报销多少。把结果写到 报销.json，
  格式是 {"交通": 0, "住宿": 0, "伙食补助": 0, "合计": 0, "审批人": "职务名称"}，金额是以元为单位的数字。
tags: [zh, research]
check: node "$CHECK/check.mjs"
