// One HTML file that holds its styles, fonts, pictures and charts, and runs and loads nothing.
import fs from "node:fs";
import { assetPath } from "../../assets.ts";
import { chartHtml, escapeHtml } from "./chart-html.ts";
import { fontFacesFor } from "./fonts.ts";
import { isWebLink, type Report, reportParser } from "./report.ts";

const POLICY = "default-src 'none'; img-src data:; font-src data:; style-src 'unsafe-inline'";

export function toHtml({ title, language, tokens, charts, pictures, text }: Report): string {
  const { renderer, options } = reportParser();
  const { fence } = renderer.rules;
  renderer.rules.fence = (all, index, ...rest) => {
    const chart = all[index] && charts.get(all[index]);
    return chart ? chartHtml(chart) : (fence?.(all, index, ...rest) ?? "");
  };
  for (const [image, { type, data }] of pictures)
    image.attrSet("src", `data:image/${type === "jpg" ? "jpeg" : type};base64,${data.toString("base64")}`);
  for (const token of tokens.flatMap(({ children }) => children ?? []))
    if (token.type === "link_open" && !isWebLink(String(token.attrGet("href")))) token.attrs = null;
  return htmlPage({ title, language, text }, renderer.render(tokens, options, {}));
}

export function htmlPage({ title, language, text }: Pick<Report, "title" | "language" | "text">, body: string): string {
  return `<!doctype html>
<html lang="${language}">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${escapeHtml(title)}</title>
<style>
${fs.readFileSync(assetPath("report.css"), "utf8")}${fontFacesFor(text)}</style>
</head>
<body>
${body}</body>
</html>
`;
}
