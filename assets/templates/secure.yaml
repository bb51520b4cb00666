goal: Build software whose docs have to wait for its security review.
tasks:
  - id: spec
    agentId: product
    description: "Write the requirements to SPEC.md: scope, interfaces, and acceptance criteria with examples."
    descriptionCN: "把需求写入 SPEC.md：范围、接口，以及带示例的验收标准。"
  - id: code
    agentId: coder
    dependsOn: [spec]
    description: "Build what SPEC.md describes, and run it to see that it works."
    descriptionCN: "按 SPEC.md 完成实现，并实际运行确认可用。"
  - id: test
    agentId: tester
    dependsOn: [code]
    description: "Write tests for the acceptance criteria in SPEC.md, run them, and report what passes and what fails."
    descriptionCN: "针对 SPEC.md 的验收标准编写并运行测试，报告哪些通过、哪些失败。"
  - id: audit
    agentId: shield
    dependsOn: [test]
    description: "Review the code for security, and write the findings with their fixes to SECURITY-REVIEW.md."
    descriptionCN: "对代码做安全审查，把问题和修复办法写入 SECURITY-REVIEW.md。"
  - id: docs
    agentId: writer
    dependsOn: [audit]
    description: "Write README.md from the code as it is: what it does, how to run it, examples, and known limits."
    descriptionCN: "依据现有代码撰写 README.md：用途、运行方法、示例和已知限制。"
