goal: A tiny JavaScript module, for Node with no packages, that turns a duration such as "1h30m" into seconds.
goalCN: 一个不依赖任何包的 Node 小模块，把 "1h30m" 这样的时长换算成秒。
level: L
tasks:
  - id: spec
    agentId: product
    description: >-
      SPEC.md: write half a page of requirements for toSeconds(text), exported by duration.mjs.
      It takes hours, minutes and seconds (h, m, s), and throws on anything else.
    descriptionCN: >-
      SPEC.md：为 duration.mjs 导出的 toSeconds(text) 写半页需求。它接受时、分、秒（h、m、s），其他输入一律抛出异常。
  - id: code
    agentId: coder
    dependsOn: [spec]
    description: >-
      duration.mjs: write it as SPEC.md says, and try it with node. This demo also shows a retry, so unless you are
      told below that an attempt has failed, write only a first draft and then call task_fail with what is left to do.
    descriptionCN: >-
      duration.mjs：按 SPEC.md 编写，并用 node 试运行。本演示还要展示重试，所以除非下文提到已有一次尝试失败，否则只写初稿，然后调用 task_fail 说明还差什么。
  - id: test
    agentId: tester
    dependsOn: [code]
    description: "duration.test.mjs: test each example in SPEC.md with node:test, and run node --test."
    descriptionCN: duration.test.mjs：用 node:test 测试 SPEC.md 中的每个示例，并运行 node --test。
  - id: docs
    agentId: writer
    dependsOn: [code]
    description: "README.md: say in a few lines what the module does and how to use it."
    descriptionCN: README.md：用几行字说明这个模块的用途和用法。
