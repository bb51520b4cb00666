// Tags that let a model distinguish Muster's instructions from untrusted text. Only Muster can write a `<muster-…>`
// tag.

/** Escapes Muster's tags, and the control tokens that some servers would honour inside a message. */
export const escapeTags = (text: string): string =>
  text.replace(/<(?=\s*\/?\s*muster-|[|｜][^\s<>]{1,40}[|｜]>)/gi, "&lt;");

/** Text from a tool, another agent or the web. */
export function asData(text: string, attributes: Record<string, string> = {}): string {
  const quoted = (value: string) => JSON.stringify(value).replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  const listed = Object.entries(attributes).map(([name, value]) => ` ${name}=${quoted(value)}`);
  return `<muster-data${listed.join("")}>\n${escapeTags(text)}\n</muster-data>`;
}

export const stripNotes = (text: string): string => text.replace(/<muster-note>[\s\S]*?<\/muster-note>/g, "").trim();

/** A user's message without what Muster has added to it, such as the message that it quotes. */
export const ownWordsIn = (text: string): string =>
  stripNotes(text.replace(/<muster-data[\s\S]*?<\/muster-data>/g, ""));

/** Strips the tags for display. `isSystem`: the text holds no user's words. */
export function stripTags(text: string): { text: string; isSystem: boolean } {
  const withoutNotes = stripNotes(text);
  const isSystem = withoutNotes === "" || withoutNotes.startsWith("<muster-data");
  // A note beside data labels the data, so it stays. A note beside a user's words is only for the model.
  const shown = isSystem || withoutNotes.includes("<muster-data") ? text : withoutNotes;
  const labelled = shown.replace(/<muster-data ([^>]*)>/g, "[$1]");
  return { text: labelled.replace(/<muster-data>\n|\n?<\/muster-data>|<\/?muster-note>/g, "").trim(), isSystem };
}

/** What Muster itself tells an agent. */
export const asNote = (text: string): string => `<muster-note>${escapeTags(text)}</muster-note>`;
