// A program's function as a tool.
import * as z from "zod";
import { prompt } from "../assets.ts";
import { UserError } from "../i18n/messages.ts";
import type { Tool as Given } from "../index.ts";
import { compileSchema, matchSchema } from "../projects/checks/output-schema.ts";
import { coerceArguments } from "../tools/coerce-arguments.ts";
import { failure, type Tool } from "../tools/tool.ts";
import { unlessAborted } from "../tools/unless-aborted.ts";

const objectSchema = z.looseObject({ type: z.literal("object") });

export async function customTool<Input>(given: Given<Input>): Promise<Tool> {
  const { name, description, parameters = { type: "object" }, readOnly } = given;
  const badParameters = (cause: string) => new UserError((t) => t.library.badParameters(name, cause));
  if (!/^[A-Za-z][\w-]{0,63}$/.test(name ?? "")) throw new UserError((t) => t.library.badToolName(name));
  const { data } = objectSchema.safeParse(parameters);
  if (!data) throw badParameters("");
  const compiled = await compileSchema(parameters);
  if ("error" in compiled) throw badParameters(compiled.error);
  const { $schema: _, ...schema } = data;

  return {
    name,
    description,
    parameters: { properties: {}, ...schema },
    group: "custom",
    effect: readOnly ? "reads" : "acts",
    prepare: (input) => ({
      async run({ access, signal }) {
        const checked = await matchSchema(JSON.stringify(coerceArguments(parameters, input)), parameters);
        if ("errors" in checked)
          return failure(prompt("tool/bad-arguments", { name, problem: checked.errors.join("\n") }));
        const running = (async () => given.run(JSON.parse(checked.result), { dir: access.dir, signal }))();
        // A function that does not heed the signal must not hold up a time-out or a cancel.
        const result = await unlessAborted(running, signal);
        return { text: typeof result === "string" ? result : JSON.stringify(result ?? null) };
      },
    }),
  };
}
