// Loaded only when a file is YAML.
import { parseDocument, visit } from "yaml";

export { stringify } from "yaml";

export function parseYaml(text: string): unknown {
  const document = parseDocument(text, { merge: true });
  if (document.errors[0]) throw document.errors[0];
  visit(document, {
    // `1.10` and `007` may be ids. Where a number is wanted, one in text is taken as well.
    Scalar(_, node) {
      if (typeof node.value === "number" && node.source && node.source !== String(node.value)) node.value = node.source;
    },
  });
  // YAML can hold what JSON cannot, such as a list that contains itself.
  return JSON.parse(JSON.stringify(document.toJS()));
}
