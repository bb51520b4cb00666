// A program's function as a tool.
import * as z from "zod";
import { prompt } from "../assets.ts";
import { compileSchema, conformed } from "../dispatch/output-schema.ts";
import { Refusal } from "../i18n/messages.ts";
import type { Tool as Given } from "../index.ts";
import { failure, type Tool } from "../tools/tool.ts";
import { unlessAborted } from "../tools/unless-aborted.ts";

const objectSchema = z.looseObject({ type: z.literal("object") });

/** `problem` settles with what is wrong with its schema, which takes a validator that is loaded only now. */
export function customTool<Input>(given: Given<Input>): { tool: Tool; problem: Promise<Refusal | undefined> } {
  const { name, description, parameters = { type: "object" }, readOnly } = given;
  const badParameters = (cause: string) => new Refusal((t) => t.library.badParameters(name, cause));
  if (!/^[A-Za-z][\w-]{0,63}$/.test(name ?? "")) throw new Refusal((t) => t.library.badToolName(name));
  const { data } = objectSchema.safeParse(parameters);
  if (!data) throw badParameters("");
  const { $schema: _, ...schema } = data;

  const tool: Tool = {
    name,
    description,
    parameters: { properties: {}, ...schema },
    group: "custom",
    effect: readOnly ? "reads" : "acts",
    prepare: (input) => ({
      async run({ access, signal }) {
        const checked = await conformed(JSON.stringify(input), parameters);
        if ("errors" in checked)
          return failure(prompt("tool-bad-arguments", { name, problem: checked.errors.join("\n") }));
        const running = (async () => given.run(JSON.parse(checked.result), { dir: access.dir, signal }))();
        // A function that does not heed the signal must not hold up a time-out or a cancel.
        const result = await unlessAborted(running, signal);
        return { text: typeof result === "string" ? result : JSON.stringify(result ?? null) };
      },
    }),
  };
  const problem = compileSchema(parameters).then((compiled) =>
    "error" in compiled ? badParameters(compiled.error) : undefined,
  );
  return { tool, problem };
}
