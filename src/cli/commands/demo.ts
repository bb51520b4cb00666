import { assetPath } from "../../assets.ts";
import { findAgent } from "../../config/config.ts";
import { writeFile } from "../../input/write.ts";
import { modelsFor } from "../../models/choice.ts";
import { SCRIPTED_MODEL } from "../../models/scripted.ts";
import { runOptionsOf } from "../../projects/options.ts";
import { withAddedTasks } from "../../projects/plan/levels.ts";
import { readBilingual } from "../../projects/plan/templates.ts";
import { asJson, mirrorPaths } from "../../projects/views/mirror.ts";
import { commandLine } from "../../projects/views/next-steps.ts";
import { type Context, EXIT, type ExitCode, output } from "../context.ts";
import { type FollowFlags, follow, launch } from "../follow.ts";

export async function demo(context: Context, flags: FollowFlags & { planOnly?: boolean }): Promise<ExitCode> {
  const { engine, terminal, json, t } = context;
  const { config } = engine;
  const options = runOptionsOf(config, flags);
  const given = withAddedTasks(await readBilingual(assetPath("demo/plan.yaml"), config), t);
  const isScripted = given.tasks.some(({ agentId = "main" }) => {
    const asking = { agent: findAgent(config, agentId), requester: config.main, named: options.model };
    return !asking.agent.runtime && modelsFor(config, asking).length === 0;
  });
  const tasks = given.tasks.map((task) => ({ ...task, model: isScripted ? SCRIPTED_MODEL : options.model }));
  if (isScripted) options.isScriptedDemo = true;
  const proposal = { plan: { ...given, tasks }, name: "demo", origin: "made-up", options } as const;
  if (isScripted) terminal.log(`${t.demo.scripted}\n`, "yellow");

  if (flags.planOnly) {
    const project = await engine.projects.freeName(proposal);
    const [file, plan] = [mirrorPaths(config.home, project).active, { project, ...proposal.plan }];
    await writeFile(file, asJson(plan));
    output(context, plan, t.demo.written(file, commandLine("muster", "resume", project)));
    return EXIT.done;
  }

  const code = await follow(context, await launch(context, proposal), flags);
  if (isScripted) terminal[json ? "log" : "print"](`\n${t.demo.setModel}`);
  return code;
}
