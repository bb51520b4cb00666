// Tracks this process's secrets, to withhold them from commands and mask them in all that is stored or shown.
import querystring from "node:querystring";
import type { Environment } from "./home.ts";

export const MASK = "[secret hidden by Muster]";

const SECRET_NAME =
  /API_?KEY|TOKEN(?!S|I[SZ]ER)|SECRET|PASSW(OR)?D|PASSPHRASE|CREDENTIAL|(PRIVATE|ACCESS|ACCOUNT|MASTER)KEY|_PWD$|OTLP_\w*HEADERS|^MUSTER_STORE_URL$|(^|_)(KEY(?!_\d+$)|PASS|PAT|AUTH)(_|$)/i;
const URL_PASSWORD = /:\/\/[^/\s:@]*:([^/\s@]+)@/;
/**
 * Variables such as `AUTH_URL` and `SSH_AUTH_SOCK` have secret-like names, but hold a URL or a path. A key in base 64 can
 * begin with a slash too, but not with a folder's name.
 */
const URL_OR_PATH = /^(\w+:\/\/|(~|\.\.?)\/|\.[a-z-]+[/.]|\/([a-z]{3,}|Users|Volumes|Library)([/.]|$)|[A-Z]:\\)/;

const isSecretName = (name: string): boolean => SECRET_NAME.test(name.replaceAll("-", "_"));

export const isSecretField = (name: string): boolean => isSecretName(name) || /^(authorization|cookie)$/i.test(name);

/** Returns the argument at `index` if it is the value of a flag such as `--api-key`. */
export function secretArgument(args: readonly unknown[], index: number): string | undefined {
  const [before, word] = [String(args[index - 1]), String(args[index])];
  const [, flag, value] = /^(-[\w-]+)=(.+)/s.exec(word) ?? (/^-[\w-]+$/.test(before) ? ["", before, word] : []);
  return flag && isSecretName(flag) && !URL_OR_PATH.test(value ?? "") && !value?.startsWith("-") ? value : undefined;
}

export function passwordsIn(url = ""): string[] {
  const { password = "", searchParams } = URL.parse(url) ?? {};
  return [password, querystring.unescape(password), searchParams?.get("password") ?? ""];
}

/** A word such as `postgres` or `not-needed` also occurs in ordinary files, and masking it would corrupt them. */
const isDistinctive = (value: string) => value.length >= 16 || (value.length >= 8 && /\d/.test(value));

/** The secret in a variable, going by its name or by a password in its URL. */
export const secretOf = (name: string, value = ""): string | undefined =>
  isSecretName(name) && !URL_OR_PATH.test(value) ? value : URL_PASSWORD.exec(value)?.[1];

export class Secrets {
  private readonly values: string[];

  /** `configured` are known secrets. Those in the environment are detected by name. */
  constructor(env: Environment, configured: (string | undefined)[]) {
    const guessed = Object.entries(env).map(([name, value]) => secretOf(name, value));
    this.values = [...new Set([...configured, ...guessed].map((value) => value?.trim() ?? ""))]
      .filter((value) => isDistinctive(value) && !value.includes("${"))
      .sort((a, b) => b.length - a.length);
  }

  with(more: string[]): Secrets {
    return more.length === 0 ? this : new Secrets({}, [...this.values, ...more]);
  }

  /** Whether an address or a query holds a secret, also if percent-encoded or, as in a host's name, in another case. */
  areIn(text: string): boolean {
    const once = querystring.unescape(text);
    const readings = [text, once, querystring.unescape(once), querystring.unescape(text.replaceAll("+", " "))];
    const lowered = readings.map((reading) => reading.toLowerCase());
    return this.values.some((value) => lowered.some((reading) => reading.includes(value.toLowerCase())));
  }

  areInBytes(bytes: Buffer): boolean {
    // Given a string and "utf16le", Node 20's search can loop for ever.
    return this.values.some((value) => bytes.includes(value) || bytes.includes(Buffer.from(value, "utf16le")));
  }

  mask(text: string): string {
    return this.values.reduce((masked, value) => masked.replaceAll(value, MASK), text);
  }

  /** The variables that have neither the name nor the value of a secret. */
  withhold(env: Environment): Environment {
    const isSecret = (name: string, value: string) =>
      isSecretName(name) || URL_PASSWORD.test(value) || (!/^(PATH|HOME)$/i.test(name) && this.mask(value) !== value);
    return Object.fromEntries(Object.entries(env).filter(([name, value = ""]) => !isSecret(name, value)));
  }
}
