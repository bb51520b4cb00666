// Knows the secrets of this process, to keep them from commands and out of all that is stored or shown.
import type { Environment } from "./home.ts";

const SECRET_NAME =
  /API_?KEY|TOKEN(?!S|I[SZ]ER)|SECRET|PASSW(OR)?D|PASSPHRASE|CREDENTIAL|(^|_)(KEY|PASS|PAT|AUTH)(_|$)/i;
const URL_PASSWORD = /:\/\/[^/\s:@]*:([^/\s@]+)@/;
/** Shorter values are placeholders such as `ollama` or `EMPTY`, and masking them would garble plain text. */
const MIN_LENGTH = 8;

export const isSecretName = (name: string): boolean => SECRET_NAME.test(name.replaceAll("-", "_"));

export class Secrets {
  private values: string[] = [];

  constructor(env: Environment) {
    for (const [name, value = ""] of Object.entries(env)) {
      const isPath = /_(FILE|PATH|DIR|SOCK)$|^GIT_CONFIG_KEY_/.test(name);
      this.add(isSecretName(name) && !isPath ? value : URL_PASSWORD.exec(value)?.[1]);
    }
  }

  add(value: string | undefined): void {
    if (!value || value.length < MIN_LENGTH || value.includes("${") || this.values.includes(value)) return;
    this.values = [...this.values, value].sort((a, b) => b.length - a.length);
  }

  mask(text: string): string {
    return this.values.reduce((masked, value) => masked.replaceAll(value, "[secret]"), text);
  }

  /** The variables that have neither the name nor the value of a secret. */
  withhold(env: Environment): Environment {
    const isSecret = (name: string, value: string) =>
      (isSecretName(name) && !name.startsWith("GIT_CONFIG_KEY_")) ||
      URL_PASSWORD.test(value) ||
      this.mask(value) !== value;
    return Object.fromEntries(Object.entries(env).filter(([name, value = ""]) => !isSecret(name, value)));
  }
}
