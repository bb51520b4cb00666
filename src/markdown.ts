// Markdown as models write it. They often leave names and sums out of backticks, and no character of those may be lost.
import MarkdownIt from "markdown-it";
import cjkFriendly from "markdown-it-cjk-friendly";

/** The marks of `__init__.py`, `src/_app`, `3*4*5`, `2**10`, `src/*.py` and `a/**` before a slash. */
const LITERAL_MARKS = /__+|(?<=[/.])_|(?<=[a-z\d])\*+(?=[a-z\d])|(?<=\/)\*(?=\.)|(?<=\/)\*\*(?=\/)/iy;

export function markdownParser() {
  const parser = new MarkdownIt({ linkify: true }).use(cjkFriendly);
  // Or else `main.py` and `notes.md` would be links to sites.
  parser.linkify.set({ fuzzyLink: false });
  parser.inline.ruler.before("emphasis", "literal_marks", (state, isSilent) => {
    LITERAL_MARKS.lastIndex = state.pos;
    const [marks] = LITERAL_MARKS.exec(state.src) ?? [];
    if (!marks) return false;
    if (!isSilent) state.pending += marks;
    state.pos += marks.length;
    return true;
  });
  return parser;
}
