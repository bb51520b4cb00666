export function createCache({ max, ttl, now }) {
  const entries = new Map();
  const loads = new Map();

  function live() {
    for (const [key, entry] of entries) if (entry.expires <= now()) entries.delete(key);
    return entries;
  }

  function get(key) {
    const entry = live().get(key);
    if (entries.delete(key)) entries.set(key, entry);
    return entry?.value;
  }

  function remove(key) {
    loads.delete(key);
    return entries.delete(key);
  }

  function set(key, value, life = ttl) {
    remove(key);
    entries.set(key, { value, expires: now() + life });
    if (live().size > max) entries.delete(entries.keys().next().value);
  }

  async function getOrLoad(key, loader) {
    if (live().has(key)) return get(key);
    if (loads.has(key)) return loads.get(key);
    const load = Promise.resolve(loader());
    loads.set(key, load);
    try {
      const value = await load;
      if (loads.get(key) === load) set(key, value);
      return value;
    } finally {
      if (loads.get(key) === load) loads.delete(key);
    }
  }

  return { get, set, getOrLoad, has: (key) => live().has(key), delete: remove, size: () => live().size };
}
