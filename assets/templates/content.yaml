goal: Write an article or other content.
tasks:
  - id: research
    agentId: research
    description: "Research the subject, and write the findings with their sources to RESEARCH.md."
    descriptionCN: "围绕主题开展调研，把结论和来源写入 RESEARCH.md。"
  - id: draft
    agentId: writer
    dependsOn: [research]
    description: "Write the piece to ARTICLE.md, drawing on RESEARCH.md."
    descriptionCN: "参考 RESEARCH.md 撰写文章，保存为 ARTICLE.md。"
  - id: review
    agentId: product
    dependsOn: [draft]
    description: "Hold ARTICLE.md against the goal and its readers. Mend what falls short, and say what you changed."
    descriptionCN: "对照目标和读者审阅 ARTICLE.md，修改不足之处，并说明改了什么。"
