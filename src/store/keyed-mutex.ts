/** Lines in which the runs of this process wait their turn, one for each key. */
export class KeyedMutex {
  private readonly tails = new Map<string, Promise<void>>();

  /** Settles when all who came earlier have left. Gives the way to leave. */
  enter(key: string, signal?: AbortSignal): Promise<() => void> {
    signal?.throwIfAborted();
    return new Promise((resolve, reject) => {
      const giveUp = () => reject(signal?.reason);
      signal?.addEventListener("abort", giveUp);
      const tail: Promise<void> = (this.tails.get(key) ?? Promise.resolve())
        .then(() => {
          signal?.removeEventListener("abort", giveUp);
          return signal?.aborted ? undefined : new Promise<void>((leave) => resolve(leave));
        })
        .then(() => void (this.tails.get(key) === tail && this.tails.delete(key)));
      this.tails.set(key, tail);
    });
  }
}
