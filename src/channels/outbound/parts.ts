// The messages that one text becomes on a channel. They are the same in every try, so a delivery can go on after the last that was sent.
import type { ChannelAdapter } from "../adapter.ts";
import { type Block, parseMarkdown, parsePlain } from "./markdown.ts";
import { split } from "./split.ts";

const MIN_LENGTH = 100;

export function partsOf(
  whole: string,
  isMarkdown: boolean | undefined,
  { maxLength, fits }: Pick<ChannelAdapter, "maxLength" | "fits">,
): { text: string; blocks: Block[] }[] {
  return split(whole, maxLength).flatMap((text) => {
    const blocks = isMarkdown ? parseMarkdown(text) : parsePlain(text);
    if (text.length <= MIN_LENGTH || (fits?.(blocks) ?? true)) return [{ text, blocks }];
    return partsOf(text, isMarkdown, { maxLength: Math.floor(text.length * 0.75), fits });
  });
}
