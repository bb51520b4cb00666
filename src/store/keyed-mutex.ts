/** A first-come mutex for each key, in this process. The mutex packages cannot abort a wait, which a cancel has to. */
export class KeyedMutex {
  private readonly tails = new Map<string, Promise<void>>();

  /** Returns the function that unlocks it. */
  lock(key: string, signal?: AbortSignal): Promise<() => void> {
    signal?.throwIfAborted();
    return new Promise((resolve, reject) => {
      const giveUp = () => reject(signal?.reason);
      signal?.addEventListener("abort", giveUp);
      const tail: Promise<void> = (this.tails.get(key) ?? Promise.resolve())
        .then(() => {
          signal?.removeEventListener("abort", giveUp);
          return signal?.aborted ? undefined : new Promise<void>((unlock) => resolve(unlock));
        })
        .then(() => void (this.tails.get(key) === tail && this.tails.delete(key)));
      this.tails.set(key, tail);
    });
  }
}
