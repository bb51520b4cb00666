import * as z from "zod";
import { defineTool } from "../tool.ts";
import { hasBrowser } from "./find.ts";

export const preview = defineTool({
  name: "preview",
  group: "runtime",
  needs: "exec",
  // A click can change what a server holds.
  effect: "acts",
  description:
    'See an HTML file, folder or localhost URL in a new browser: screenshot, text, errors. steps: "click CSS", "type TEXT", "press Control+A".',
  input: z.object({
    target: z.string(),
    width: z.number().min(240).max(2560).optional(),
    steps: z.array(z.string()).optional(),
  }),
  isAvailable: hasBrowser,
  run: async (input, context) => (await import("./show.ts")).show(input, context),
});
