# For a Node repository. Change the goal, and the commands if it installs and tests in another way.
goal: Add a --json flag to the command line, which prints the same result as one JSON value.
isolation: worktree
setup: npm ci
tasks:
  - id: baseline
    run: npm test
    retryLimit: 0
  - id: code
    agentId: coder
    dependsOn: baseline
    description: Add the feature, with tests, in the style of the code around it.
    verify: npm test
  - id: test
    agentId: tester
    dependsOn: code
    description: Try the feature as its user would, and add tests for the cases that the coder missed.
    verify: npm test
    reviews: code
  - id: docs
    agentId: writer
    dependsOn: code
    description: Describe the feature in README.md, with one example that you have taken from the code.
    outputs: README.md
