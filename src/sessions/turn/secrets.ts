// The secrets that a turn masks: Muster's own, and those in the `.env` files where it works.
import type { Config, LiveConfig } from "../../config/config.ts";
import { secretsIn } from "../../config/env-files.ts";
import type { Secrets } from "../../config/secrets.ts";

export class TurnSecrets {
  private last: Secrets | undefined;

  constructor(
    private readonly config: LiveConfig,
    private readonly dirs: string[],
  ) {}

  /** Looks at the files again, since a command may just have written one. */
  current(): Secrets {
    this.last = this.dirs.reduce((known, dir) => secretsIn(known, dir), this.config().secrets);
    return this.last;
  }

  /** For text that arrives too often to look each time. */
  recent(): Secrets {
    return this.last ?? this.current();
  }

  /** The config, with `secrets` that are current whenever they are read. */
  addedTo(config: Config): Config {
    return Object.defineProperty({ ...config }, "secrets", { get: () => this.current() });
  }
}
