request: |
  Change greet(name) in greet.mjs so that it returns "Hello, NAME!". For example, greet("team") returns "Hello, team!".
followUps:
  - |
    One more change to greet in greet.mjs: when the name is an empty string or is left out, return "Hello, stranger!".
tags: [small, en, steps]
check: node "$CHECK/check.mjs"
