request: |
  Add due dates to this to-do program. Its entry point stays run(args, { file, today }) in src/commands.mjs, which
  returns the output or throws an Error. `today` is a date such as "2031-03-10".

  - `add` takes `--due YYYY-MM-DD` anywhere among the words of the title.
  - A new command, `due ID YYYY-MM-DD`, sets an item's date, and `due ID none` clears it. Both return "Updated ID".
  - An unknown ID, a missing date, or a date that is not in that form or not in the calendar throws, and changes nothing.
  - `list` ends the line of an item that has a date with " (due YYYY-MM-DD)". If the item is open and the date is before
    today, it ends with " (overdue YYYY-MM-DD)" instead.
  - `list` shows the earliest date first and items without a date last. Ties go by ID.
  - `list --overdue` shows only overdue items, and "Nothing to do" if there are none.

  Dates are saved in `file`. Files that today's version wrote must still load, with every title intact, and all else must
  work as it does now.
tags: [en, feature]
check: node "$CHECK/check.mjs"
