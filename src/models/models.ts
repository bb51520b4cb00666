// The models that this process can call under its config.
import type { Config, LiveConfig } from "../config/config.ts";
import type { Agent } from "../config/team.ts";
import { asUserError, type LocalizedText, localizeAll, UserError } from "../i18n/messages.ts";
import { noModel } from "./choice.ts";
import { type Model, openModel } from "./model.ts";

export class Models {
  /** A reload brings a new environment, and perhaps another proxy with it. */
  private client: { env: Config["env"]; ready: Promise<typeof fetch> } | undefined;

  /** By name. A reload brings new agents, and so forgets these. */
  private readonly known = new WeakMap<Agent, Map<string, Model>>();

  constructor(private readonly config: LiveConfig) {}

  readonly fetch: typeof fetch = async (...request) => {
    const { env } = this.config();
    if (this.client?.env !== env)
      this.client = { env, ready: import("./http.ts").then((http) => http.createFetch(env)) };
    return (await this.client.ready)(...request);
  };

  /** The models that can be called, and why each other one cannot. Refuses when none can. */
  async resolve(agent: Agent, names: string[]): Promise<{ usable: Model[]; unusable: LocalizedText[] }> {
    if (names.length === 0) throw noModel(this.config());
    const usable: Model[] = [];
    const unusable: LocalizedText[] = [];
    for (const name of names) {
      try {
        usable.push(await this.open(agent, name));
      } catch (error) {
        const { text } = asUserError(error);
        unusable.push((t) => t.model.unusable(name, text(t)));
      }
    }
    if (usable.length === 0) throw new UserError((t) => localizeAll(unusable, t).join("\n"));
    return { usable, unusable };
  }

  /** Refuses a model that cannot be called under this config. */
  async open(agent: Agent, name: string): Promise<Model> {
    const own = this.known.get(agent) ?? new Map<string, Model>();
    this.known.set(agent, own);
    const model = own.get(name) ?? (await openModel(this.config(), agent, name, this.fetch));
    own.set(name, model);
    return model;
  }
}
