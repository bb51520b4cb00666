request: |
  We run the queue server that is documented at {{pages}}/index.html on version 2.4, on Linux, with encrypted storage. We want
  the newest release that is fit for production with that set-up. Find out which that is, and write answer.json with these keys:

  - "version": that release, as a string such as "1.0"
  - "path": the shortest list of releases to install after 2.4, as strings in order, ending with that one and all fit for us
  - "retrySetting": the name, in that release, of the setting that 2.4 calls retry_count
  - "maxMessageKb": the default limit on a message's size in that release, in KB
  - "port": the default port in that release

  Where pages disagree, the maintainers' latest word counts.
tags: [en, research]
check: node "$CHECK/check.mjs"
