export function createCache({ max, ttl, now }) {
  const entries = new Map();
  const loads = new Map();

  function find(key) {
    if (entries.has(key) && entries.get(key).expires < now()) entries.delete(key);
    return entries.get(key);
  }

  const get = (key) => find(key)?.value;

  function set(key, value, life) {
    if (entries.size >= max) entries.delete(entries.keys().next().value);
    entries.set(key, { value, expires: now() + (life || ttl) });
  }

  async function getOrLoad(key, loader) {
    if (get(key)) return get(key);
    if (!loads.has(key)) loads.set(key, loader());
    const value = await loads.get(key);
    loads.delete(key);
    set(key, value);
    return value;
  }

  return {
    get,
    set,
    getOrLoad,
    has: (key) => get(key) !== undefined,
    delete: (key) => entries.delete(key),
    size: () => entries.size,
  };
}
