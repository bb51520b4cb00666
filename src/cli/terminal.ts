// All terminal input and output. Results go to stdout, and everything else to stderr.

import readline from "node:readline/promises";
import { stripVTControlCharacters, styleText } from "node:util";
import type logUpdate from "log-update";
import { asJson } from "../projects/views/mirror.ts";
import { Paused } from "../shutdown.ts";
import type { PromptLine } from "./prompt-line.ts";

export type Style = Parameters<typeof styleText>[0];

/** Text from users and models must not move the cursor, retitle the window or reorder a line. */
export const sanitize = (text: string): string =>
  stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, "");

export const oneLine = (text: string): string => sanitize(text).replace(/\s+/g, " ").trim();

export const paint = (stream: NodeJS.WriteStream, style: Style, text: string): string =>
  stream.isTTY && !process.env.NO_COLOR && process.env.TERM !== "dumb"
    ? styleText(style, text, { validateStream: false })
    : text;

export class Terminal {
  readonly canAsk = Boolean(process.stdin.isTTY && process.stderr.isTTY);
  readonly canRedraw = Boolean(process.stderr.isTTY) && process.env.TERM !== "dumb";
  live: typeof logUpdate | undefined;
  /** While this is set, all output is printed above it. */
  promptLine: PromptLine | undefined;
  /** Warnings already shown, since several steps of a command may produce the same one. */
  readonly warned = new Set<string>();
  private questions: Promise<unknown> = Promise.resolve();
  private isAsking = false;

  constructor(private readonly interruption: AbortController) {}

  print(text: string): void {
    if (this.promptLine) this.promptLine.print(sanitize(text));
    else process.stdout.write(`${sanitize(text)}\n`);
  }

  /** For text that was sanitised before it was coloured. */
  printStyled(text: string): void {
    process.stdout.write(`${text}\n`);
  }

  printJson(value: unknown): void {
    process.stdout.write(asJson(value));
  }

  log(text: string, style?: Style): void {
    this.live?.clear();
    const painted = style ? paint(process.stderr, style, sanitize(text)) : sanitize(text);
    if (this.promptLine) this.promptLine.print(painted);
    else process.stderr.write(`${painted}\n`);
  }

  draw(frame: string): void {
    if (!this.isAsking) this.live?.(frame);
  }

  /** Asks for a yes or a no, one question at a time. The end of input is a no. */
  confirm(question: string, byDefault: boolean): Promise<boolean> {
    const answer = this.questions.then(() => this.ask(`${sanitize(question)} ${byDefault ? "[Y/n]" : "[y/N]"} `));
    this.questions = answer.catch(() => {});
    return answer.then((text) => (text === "" ? byDefault : /^(y|yes|是|好|对)/i.test(text ?? "")));
  }

  /** Returns `undefined` at the end of input. A secret is not echoed. */
  async ask(question: string, { isSecret = false } = {}): Promise<string | undefined> {
    if (this.promptLine) return (await this.promptLine.ask(question)).normalize("NFKC").trim();
    this.live?.clear();
    this.isAsking = true;
    const lines = readline.createInterface(
      isSecret ? { input: process.stdin, terminal: true } : { input: process.stdin, output: process.stderr },
    );
    if (isSecret) process.stderr.write(question);
    lines.on("SIGINT", () => this.interruption.abort(new Paused()));
    const closed = new Promise<undefined>((resolve) => lines.on("close", () => resolve(undefined)));
    const typed = await Promise.race([lines.question(question, this.interruption).catch(() => undefined), closed]);
    lines.close();
    if (isSecret) process.stderr.write("\n");
    this.isAsking = false;
    this.interruption.signal.throwIfAborted();
    return typed?.normalize("NFKC").trim();
  }
}
