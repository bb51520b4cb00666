// An input line that stays at the bottom of the terminal, below some live status lines. Other output is printed above.
import readline from "node:readline";
import stringWidth from "string-width";

export class PromptLine {
  private readonly lines: readline.Interface;
  private shown = "";
  private isClosed = false;
  /** Receives the next line instead of `onLine`, while a question is open. */
  private answer: { question: string; take(line: string): void } | undefined;
  private live: { lines: string[]; prompt: string } = { lines: [], prompt: "> " };

  constructor(handlers: { onLine(line: string): void; onInterrupt(): void; onClose(): void }) {
    this.lines = readline.createInterface({ input: process.stdin, output: process.stdout, prompt: "" });
    this.lines.on("SIGINT", handlers.onInterrupt).on("close", () => {
      this.erase(this.lines.getCursorPos().rows);
      this.isClosed = true;
      this.answer?.take("");
      handlers.onClose();
    });
    this.lines.on("line", (line) => {
      // The live lines were part of the prompt, and would stay in the history with it.
      const typed = `${this.shown.split("\n").at(-1)}${line}`;
      this.erase(this.live.lines.length + Math.max(1, Math.ceil(stringWidth(typed) / (process.stdout.columns || 80))));
      process.stdout.write(`${typed}\n`);
      (this.answer?.take ?? handlers.onLine)(line);
      this.redraw();
    });
  }

  /** Each of `lines` fits the screen's width. */
  show(lines: string[], prompt: string): void {
    this.live = { lines, prompt };
    if (this.text() !== this.shown) this.redraw();
  }

  print(text: string): void {
    const { rows } = this.lines.getCursorPos();
    if (this.isClosed) return void process.stdout.write(`${text}\n`);
    this.erase(rows);
    // Readline redraws by first going up as many rows as it drew last time.
    process.stdout.write(`${text}\n${"\n".repeat(rows)}`);
    this.redraw();
  }

  ask(question: string): Promise<string> {
    return new Promise<string>((take) => {
      if (this.isClosed) return take("");
      this.answer = { question, take };
      this.redraw();
    }).finally(() => {
      this.answer = undefined;
    });
  }

  close(): void {
    this.lines.close();
  }

  private text(): string {
    return [...this.live.lines, this.answer?.question ?? this.live.prompt].join("\n");
  }

  private redraw(): void {
    if (this.isClosed) return;
    this.shown = this.text();
    this.lines.setPrompt(this.shown);
    this.lines.prompt(true);
  }

  private erase(rowsUp: number): void {
    readline.moveCursor(process.stdout, 0, -rowsUp);
    readline.cursorTo(process.stdout, 0);
    readline.clearScreenDown(process.stdout);
  }
}
