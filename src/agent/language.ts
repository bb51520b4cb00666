import { prompt } from "../assets.ts";
import type { Language } from "../i18n/messages.ts";

function isChinese(text: string): boolean {
  const count = (pattern: RegExp) => text.match(pattern)?.length ?? 0;
  return (
    count(/\p{Script=Han}/gu) > count(/\p{Script=Latin}+/gu) &&
    !/[\p{Script=Hiragana}\p{Script=Katakana}\p{Script=Hangul}]/u.test(text)
  );
}

/** Under an English prompt, a small model answers in Chinese only if the rule itself is in Chinese. */
export const languageRule = (language: Language | undefined, request: string): string =>
  prompt(`language/${language ?? (isChinese(request) ? "zh" : "unset")}`);
