/** What a box keeps once `sent` has gone. Unless it still starts with that text, all of it may be new. */
export const unsentIn = (text = "", sent = ""): string =>
  text.startsWith(sent) ? text.slice(sent.length).trimStart() : text;
