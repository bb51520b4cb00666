// Gives the team a tool of your own, runs a plan, and passes its checkpoint.
import { openHome } from "muster";

const stock = new Map([
  ["bolts", 1200],
  ["nuts", 35],
]);

const home = await openHome();
try {
  await home.addTool<{ item: string }>({
    name: "stock_level",
    description: "How many of an item are in stock.",
    parameters: { type: "object", properties: { item: { type: "string" } }, required: ["item"] },
    readOnly: true,
    run: ({ item }) => ({ item, count: stock.get(item) ?? 0 }),
  });
  home.onEvent((event) => console.error(event.text));

  const waiting = await home.run({
    plan: {
      project: "restock",
      tasks: [
        { id: "count", agentId: "research", description: "Which of bolts and nuts are below 100 in stock?" },
        { id: "agree", type: "checkpoint", description: "Order these?", dependsOn: ["count"] },
        { id: "order", agentId: "writer", description: "Write the order to the supplier.", dependsOn: ["agree"] },
      ],
    },
  });
  const project = await home.decide(waiting.project, { type: "approve", taskId: "agree" });
  console.log(project.finalMessage);
} finally {
  await home.close();
}
