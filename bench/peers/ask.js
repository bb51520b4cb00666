// What both peers do for a task: one streamed request, with its description and the results that it depends on.
export async function ask(description, inputs) {
  const messages = [{ role: "user", content: [description, ...inputs].join("\n") }];
  const response = await fetch(`${process.env.OPENAI_BASE_URL}/chat/completions`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ model: "scripted", stream: true, messages }),
  });
  const chunks = (await response.text()).match(/(?<=^data: )\{.*/gm).map((line) => JSON.parse(line));
  return chunks.map(({ choices }) => choices[0]?.delta.content ?? "").join("");
}
