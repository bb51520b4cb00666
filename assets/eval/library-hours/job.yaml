request: |
  打开 {{pages}}/index.html ，查一下图书馆现在周六几点闭馆。把时间写到 答案.txt 里，只写这一个时间，用 24 小时制，格式是 HH:MM。
tags: [small, zh, research]
check: node "$CHECK/check.mjs"
