request: |
  给 src/ 里的权限模块增加继承、禁止和通配符。现有的导出和调用方式不变。

  - 角色除了 allow，还可以有 deny（权限数组）和 inherits（父角色名数组，可多级）。三者都可以省略。
  - 权限用冒号分段。规则里的 `*` 恰好匹配一段；`**` 只能是最后一段，匹配一段或多段。其他字符都按字面匹配。
  - can(policy, roles, action)：用户直接拥有的角色距离为 0，其父角色为 1，依此类推，有多条路径时取最短的。
    在有规则匹配 action 的角色中，只看距离最近的那些：其中只要有 deny 匹配就返回 false，否则返回 true。没有任何规则匹配则返回 false。
    roles 里未定义的角色照旧忽略。
  - loadPolicy(text) 遇到继承成环、父角色不存在、或 `**` 不在最后一段时抛出 Error。两个父角色有共同的祖先不算成环。
  - whoCan(policy, action) 的结果要与 can 一致：列出单独拥有它就能执行 action 的角色，顺序照旧。
tags: [zh, feature]
check: node "$CHECK/check.mjs"
