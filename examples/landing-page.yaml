goal: A one-page site for a neighbourhood bakery
tasks:
  - id: brief
    agentId: product
    description: Write BRIEF.md with the sections of the page and what each must say.
    outputs: BRIEF.md
  - id: sign-off
    type: checkpoint
    dependsOn: brief
  - id: page
    agentId: coder
    dependsOn: sign-off
    description: Build index.html from BRIEF.md, with no outside files.
    outputs: index.html
  - id: post
    agentId: writer
    dependsOn: sign-off
    description: Write POST.md, a short announcement of the site.
    outputs: POST.md
    onFailure: skip
