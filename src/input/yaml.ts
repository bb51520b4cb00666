// Imported lazily. The `yaml` package needs up to 500 times a file's size in memory, and has no limit of its own.
import { Composer, CST, isAlias, isCollection, isPair, isScalar, Lexer, LineCounter, Parser } from "yaml";

export { stringify } from "yaml";

/** With these, parsing and validation fit in a heap of 1 GB. */
const MAX_PARSE_BYTES = 600e6;
const MAX_ALIASED_BYTES = 50e6;

/** The heap that the parser keeps for a token, by its first character. Measured on Node 20. */
const TOKEN_BYTES: Record<string, number> = {
  ...{ [CST.SCALAR]: 0, " ": 70, "\n": 70, "\r": 70 },
  ...{ "*": 600, ",": 650, ":": 650, "-": 700, "?": 1000, "[": 1000, "{": 1000 },
};

export class YamlTooLarge extends Error {}

/** The lexer keeps nothing, so it can estimate the parser's memory before any is spent. */
function checkParseCost(text: string): void {
  let bytes = 0;
  for (const token of new Lexer().lex(text)) {
    bytes += TOKEN_BYTES[token.charAt(0)] ?? 200;
    // The parser builds a double-quoted scalar character by character, and any other line by line.
    if (token.startsWith('"')) bytes += 32 * token.length;
    else for (let at = token.indexOf("\n", 2); at >= 0; at = token.indexOf("\n", at + 1)) bytes += 150;
    if (bytes > MAX_PARSE_BYTES) throw new YamlTooLarge();
  }
}

type Fail = (offset: number, message: string) => never;

/** Stops at the first error. `parseDocument` collects them all, and a file can hold millions. */
function compose(tokens: Iterable<CST.Token>, fail: Fail) {
  const onError = (source: number | number[] | { offset: number }, _: string, message: string, isWarning?: boolean) => {
    const [at = 0] = [source].flat();
    if (!isWarning) fail(typeof at === "number" ? at : at.offset, message);
  };
  // The package's check for repeated keys is quadratic, so `normalize` does it.
  const composer = new Composer({ merge: true, uniqueKeys: false });
  Object.assign(composer, { onError });
  let documents = 0;
  for (const token of tokens) {
    if (token.type === "error") fail(token.offset, token.message);
    if (token.type === "document" && ++documents > 1) fail(token.offset, "Source contains multiple documents");
    Array.from(composer.next(token));
  }
  const [document] = composer.end(true);
  if (document?.errors[0]) fail(document.errors[0].pos[0], document.errors[0].message);
  return document;
}

/** Keeps numbers as they were typed, and refuses repeated keys and aliases that expand to too much. */
function normalize(root: unknown, fail: Fail): void {
  const anchors = new Map<string, number>();
  let aliased = 0;
  const bytesOf = (node: unknown): number => {
    if (isPair(node)) return bytesOf(node.key) + bytesOf(node.value);
    if (isAlias(node)) {
      aliased += anchors.get(node.source) ?? 0;
      if (aliased > MAX_ALIASED_BYTES) throw new YamlTooLarge();
      return anchors.get(node.source) ?? 0;
    }
    if (!isScalar(node) && !isCollection(node)) return 0;
    let bytes = 100;
    if (isScalar(node)) {
      // `1.10` and `007` may be ids. A numeric field accepts a number in text too.
      if (typeof node.value === "number" && node.source && node.source !== String(node.value)) node.value = node.source;
      bytes += 2 * (node.source?.length ?? 0);
    } else {
      const keys = new Set<unknown>();
      for (const item of node.items) {
        bytes += bytesOf(item);
        if (!isPair(item) || !isScalar(item.key)) continue;
        if (keys.has(item.key.value)) fail(item.key.range?.[0] ?? 0, "Map keys must be unique");
        keys.add(item.key.value);
      }
    }
    if (node.anchor) anchors.set(node.anchor, bytes);
    return bytes;
  };
  bytesOf(root);
}

export function parseYaml(source: string): unknown {
  // YAML takes a lone carriage return for a line break, and the package does not.
  const text = source.replace(/\r(?!\n)/g, "\n");
  checkParseCost(text);
  const lines = new LineCounter();
  let firstError: Error | undefined;
  // The composer catches what is thrown inside a collection and reports it again, so the first error is kept.
  const fail: Fail = (offset, message) => {
    const { line, col } = lines.linePos(offset);
    firstError ??= new Error(`${message} at line ${line}, column ${col}`);
    throw firstError;
  };
  const document = compose(new Parser(lines.addNewLine).parse(text), fail);
  normalize(document?.contents, fail);
  // YAML can hold what JSON cannot, such as a list that contains itself.
  return JSON.parse(JSON.stringify(document?.toJS() ?? null));
}
