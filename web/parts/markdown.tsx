// Text from a model. HTML in it stays text, and a picture becomes a link, since loading one would tell its host.
import { memo, type ReactNode } from "react";
import ReactMarkdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";

/** Parsing takes far more than linear time on some texts, and goes as deep as they are nested. */
const MAX_CHARS = 60_000;
const DEEPLY_NESTED = /^(?:[ \t]*(?:>|[-*+][ \t]|\d+[.)][ \t])){30}|[[*_~]{200}/m;

/** A link within the dashboard could be taken for one of its own. */
const Outward = ({ href = "", children }: { href?: string | undefined; children?: ReactNode }) =>
  /^(https?:\/\/|mailto:)/i.test(href) ? (
    <a href={href} title={href} target="_blank" rel="noreferrer">
      {children}
    </a>
  ) : (
    children
  );

const COMPONENTS: Components = {
  a: Outward,
  img: ({ src, alt }) => <Outward href={src}>{alt || src}</Outward>,
  input: ({ checked }) => (checked ? "☑" : "☐"),
};

export const Markdown = memo(({ text }: { text: string }) => (
  <div className="prose">
    {text.length > MAX_CHARS || DEEPLY_NESTED.test(text) ? (
      <pre>{text}</pre>
    ) : (
      <ReactMarkdown remarkPlugins={[[remarkGfm, { singleTilde: false }]]} components={COMPONENTS}>
        {text}
      </ReactMarkdown>
    )}
  </div>
));
