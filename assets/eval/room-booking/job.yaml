request: |
  Write booking.mjs, an ES module that exports createCalendar(). A calendar has these methods, with times in minutes:

  - book(room, start, end) returns the new booking's ID, or null if it overlaps another booking of that room. One may
    start at the minute that another ends. IDs count from 1 in each calendar, and only a booking that is made uses one up.
    It throws a RangeError unless start and end are integers and start < end.
  - cancel(id) removes a booking, and returns whether there was one.
  - list(room) returns the room's bookings as { id, start, end }, earliest first. Changing the result must not affect the calendar.
followUps:
  - |
    Rooms need cleaning. createCalendar({ gap }) now keeps at least `gap` minutes between two bookings of a room. The
    default is 0. Also add move(id, start), which keeps the booking's ID, room and length and returns true. If the ID is
    unknown or the new time is not free, it returns false and changes nothing.
  - |
    Add a waiting list. book(room, start, end, { wait: true }) on a time that is not free now returns an ID too, and waits.
    A waiting booking blocks nothing, is not in list and cannot be moved, but can be cancelled. Whenever time is freed,
    each waiting booking that now fits is confirmed, oldest first. Add status(id), which returns "confirmed", "waiting",
    or null for an unknown or cancelled ID.
  - |
    Two changes. Waiting bookings are now considered longest first, and oldest first only among equally long ones. And
    book without `wait` should no longer return null for a time that is not free: it throws an Error whose `conflicts`
    property is an array of the IDs of the bookings in the way, earliest start first.
tags: [en, steps]
check: node "$CHECK/check.mjs"
