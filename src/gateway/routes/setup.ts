// A first model. The request holds a key, so it is never committed, and leaves no record under an `Idempotency-Key`.
import * as z from "zod";
import { loadConfig } from "../../config/config.ts";
import { MASK } from "../../config/secrets.ts";
import type { Engine } from "../../engine.ts";
import { asUserError, type Messages, UserError } from "../../i18n/messages.ts";
import { adoptModel, configWith, lackOfModel } from "../../setup/choose-model.ts";
import { choiceFrom, modelForm, offer, offersOf } from "../../setup/model-form.ts";
import { presentRefusal, refusalOf } from "../../setup/refusal.ts";
import { type Route, route } from "../route.ts";

export const offers = z.object({ providers: z.array(offer), keyFile: z.string() });
export const adopted = z.object({ model: z.string(), callsTools: z.boolean() });

export function setupRoutes(engine: Engine): Route[] {
  async function adopt(form: z.output<typeof modelForm>, t: Messages, signal: AbortSignal) {
    const { config } = engine;
    if (!lackOfModel(config) && !(await presentRefusal(engine)))
      throw new UserError((t) => t.firstModel.hasModel, "untimely");
    const choice = await choiceFrom(config, form, engine.fetch);
    // Such as a model that is set for the agent `main` itself, which outranks the default.
    const candidate = await configWith(config, choice);
    const lack = lackOfModel(candidate);
    if (lack) throw lack;
    const own = candidate.main.model?.primary;
    if (own && own !== choice.model && (await refusalOf(candidate)))
      throw new UserError((t) => t.firstModel.isOutranked(own, config.home.configFile));
    const { cause, callsTools } = await adoptModel(config, choice, { t, signal });
    if (cause) throw new UserError((t) => t.firstModel.noAnswer(choice.model, cause));
    engine.reconfigure(await loadConfig(process.env));
    return { model: choice.model, callsTools };
  }

  return [
    route("get", "/v1/setup", "The providers that a first model can come from")
      .returns(offers)
      .handle(async () => ({ providers: offersOf(engine.config), keyFile: engine.config.home.envFile })),
    route("post", "/v1/setup", "Probe a model for a home that has none or a refused one, and save it if it answers")
      .accepts(modelForm)
      .returns(adopted)
      .handle(({ input, t, raw }) =>
        adopt(input, t, raw.signal).catch((error) => {
          // A provider may quote the key that it refuses, and the config does not know this one yet.
          const { text, kind } = asUserError(error);
          throw new UserError((t) => (input.key ? text(t).replaceAll(input.key, MASK) : text(t)), kind);
        }),
      ),
  ];
}
