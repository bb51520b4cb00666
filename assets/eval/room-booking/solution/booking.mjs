export function createCalendar({ gap = 0 } = {}) {
  const bookings = new Map();
  let lastId = 0;
  const having = (status) => [...bookings.values()].filter((booking) => booking.status === status);
  const list = (room) =>
    having("confirmed")
      .filter((booking) => booking.room === room)
      .map(({ id, start, end }) => ({ id, start, end }))
      .sort((a, b) => a.start - b.start);
  const conflictsOf = ({ id, room, start, end }) =>
    list(room)
      .filter((other) => other.id !== id && start < other.end + gap && other.start < end + gap)
      .map((other) => other.id);

  function promote() {
    for (const booking of having("waiting").sort((a, b) => b.end - b.start - (a.end - a.start))) {
      if (conflictsOf(booking).length === 0) booking.status = "confirmed";
    }
    return true;
  }

  return {
    list,
    status: (id) => bookings.get(id)?.status ?? null,
    cancel: (id) => bookings.delete(id) && promote(),
    book(room, start, end, { wait } = {}) {
      if (!Number.isInteger(start) || !Number.isInteger(end) || start >= end) throw new RangeError("Invalid times");
      const conflicts = conflictsOf({ room, start, end });
      if (conflicts.length > 0 && !wait) throw Object.assign(new Error("Not free"), { conflicts });
      const id = ++lastId;
      bookings.set(id, { id, room, start, end, status: conflicts.length > 0 ? "waiting" : "confirmed" });
      return id;
    },
    move(id, start) {
      const booking = bookings.get(id);
      if (booking?.status !== "confirmed") return false;
      const moved = { ...booking, start, end: start + booking.end - booking.start };
      if (conflictsOf(moved).length > 0) return false;
      bookings.set(id, moved);
      return promote();
    },
  };
}
