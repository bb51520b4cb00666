// Messages about templates, and about the inputs that a plan declares.
import { meantEn, meantZh } from "./phrases.ts";

export const templatesEn = {
  planInputs: {
    badAssignment: (typed: string) => `--set takes name=value, not "${typed}".`,
    badName: (name: string) =>
      `"${name}" cannot name an input. Start with a letter, and use up to 64 letters, digits, _ and -.`,
    tooMany: (limit: number) => `A plan may have ${limit} inputs at most.`,
    collision: (first: string, second: string, variable: string) =>
      `The inputs "${first}" and "${second}" would both be ${variable}. Rename one.`,
    undeclared: (name: string, likely: string | undefined) =>
      `{{input.${name}}} is used, but "${name}" is not declared under inputs.${meantEn(likely)}`,
    inCommand: (name: string, variable: string) =>
      `{{input.${name}}} is never put into a command. Write "$${variable}" there.`,
    unknownVariable: (variable: string, known: string[]) =>
      `A command reads ${variable}, which no input sets. ${known.length > 0 ? `There are: ${known.join(", ")}.` : "Declare it under inputs."}`,
    missing: (name: string, description: string | undefined) =>
      `The input "${name}"${description ? ` (${description})` : ""} has no value. Give one with --set ${name}=VALUE.`,
    unknown: (name: string, likely: string | undefined, names: string[]) =>
      `There is no input "${name}".${meantEn(likely)} ${names.length > 0 ? `There are: ${names.join(", ")}.` : "Only a plan or a template that declares inputs takes values."}`,
    hasNul: (name: string) => `The input "${name}" holds a NUL character. Give it as text.`,
    tooLong: (kb: number) => `The inputs' values are over ${kb} KB together. Attach a long text as a file.`,
    badPath: (names: string[], path: string) =>
      `The input ${names.join(", ")} makes the path ${path}, which names nothing inside the project's directory. Give another value.`,
    notForPath: (name: string) =>
      `A command uses the input ${name} in a path or as an argument (inPath), so its value cannot be an absolute path, start with "-", have "." or ".." as a folder, or have several lines. Give another value.`,
    doneWithOthers: (names: string[]) =>
      `Some tasks were done with another value of ${names.join(", ")}. Add --fresh to do them again.`,
    fixed: (names: string[]) =>
      `A project keeps the value of ${names.join(", ")} that it started with. For another, run the plan as a new project.`,
  },
  templates: {
    needsRequest: (name: string) =>
      `The template "${name}" has no inputs, so give a request that says what it is about.`,
    sources: { "built-in": "built-in", saved: "saved" },
    started: (name: string) => `The team has started on the template "${name}", and will report here.`,
    required: "required",
    byDefault: (value: string) => `default ${value}`,
    example: (value: string) => `such as ${value}`,
    saved: (file: string, command: string) => `Saved to ${file}\nTo run it: ${command}`,
    badName: (name: string) => `"${name}" cannot name a template. Use up to 60 letters, digits, _ and -.`,
    exists: (name: string) => `There is a template "${name}" already. Choose another name, or replace it with --force.`,
    hasInput: (name: string) => `The project has the input "${name}" already, and the template keeps it.`,
    notMentioned: (name: string, text: string) =>
      `The plan does not mention "${text}", so that cannot become the input "${name}". Give the text as the plan spells it.`,
    sameText: (text: string) => `"${text}" can become only one input.`,
    noAnswer: (seconds: number) => `no answer in ${seconds} s`,
    noSubject: (cause: string | undefined) =>
      `No subject was found${cause ? ` (${cause})` : ""}, so the template has no inputs and repeats the same work. To name one, save it again with --force --set NAME=TEXT.`,
    keptInCommand: (text: string, command: string, variable: string) =>
      `This command still has "${text}", since a variable cannot safely be put there: ${command}\nEdit it to read "$${variable}" before you run the template for another subject.`,
    keptInText: (text: string, places: string[]) =>
      `"${text}" is still in ${places.join(", ")}, in another spelling or as a file that a command names. Edit the template if that matters.`,
    flagsFirst:
      'Put --template and --set before the request, and a value with spaces in quotes: --set topic="Q3 sales".',
  },
};

export const templatesZh: typeof templatesEn = {
  planInputs: {
    badAssignment: (typed) => `--set 的格式是 名称=值，而不是“${typed}”。`,
    badName: (name) => `“${name}”不能用作输入项的名称。请以文字开头，最多 64 个文字、数字、_ 或 -。`,
    tooMany: (limit) => `一个计划最多有 ${limit} 个输入项。`,
    collision: (first, second, variable) => `输入项“${first}”和“${second}”都对应 ${variable}，请给其中一个改名。`,
    undeclared: (name, likely) => `用到了 {{input.${name}}}，但 inputs 中没有声明“${name}”。${meantZh(likely)}`,
    inCommand: (name, variable) => `{{input.${name}}} 不会被填入命令，请在命令中写 "$${variable}"。`,
    unknownVariable: (variable, known) =>
      `命令读取了 ${variable}，但没有对应的输入项。${known.length > 0 ? `现有变量：${known.join("、")}。` : "请在 inputs 中声明。"}`,
    missing: (name, description) =>
      `输入项“${name}”${description ? `（${description}）` : ""}没有值。请用 --set ${name}=值 给出。`,
    unknown: (name, likely, names) =>
      `没有“${name}”这个输入项。${meantZh(likely)}${names.length > 0 ? `现有输入项：${names.join("、")}。` : "只有声明了 inputs 的计划或模板才接受值。"}`,
    hasNul: (name) => `输入项“${name}”含有 NUL 字符，请给出文本。`,
    tooLong: (kb) => `输入项的值合计超过 ${kb} KB。长文本请作为附件提供。`,
    badPath: (names, path) => `输入项 ${names.join("、")} 使路径变成 ${path}，它不在项目目录之内。请换一个值。`,
    notForPath: (name) =>
      `有命令把输入项 ${name} 用作路径或参数（inPath），因此它的值不能是绝对路径，不能以“-”开头，不能含有“.”或“..”这样的目录，也不能有多行。请换一个值。`,
    doneWithOthers: (names) => `有些任务是用 ${names.join("、")} 的另一个值完成的。如需重做，请加上 --fresh。`,
    fixed: (names) => `项目中 ${names.join("、")} 的值在启动后不能更改。如需换一个值，请把计划作为新项目运行。`,
  },
  templates: {
    needsRequest: (name) => `模板“${name}”没有输入项，请给出需求，说明要做什么。`,
    sources: { "built-in": "内置", saved: "已保存" },
    started: (name) => `团队已按模板“${name}”开始工作，结果会发到这里。`,
    required: "必填",
    byDefault: (value) => `默认 ${value}`,
    example: (value) => `例如 ${value}`,
    saved: (file, command) => `已保存到 ${file}\n运行方法：${command}`,
    badName: (name) => `“${name}”不能用作模板名。请使用最多 60 个文字、数字、_ 或 -。`,
    exists: (name) => `已有名为“${name}”的模板。请换一个名称，或用 --force 替换它。`,
    hasInput: (name) => `项目已有输入项“${name}”，模板会保留它。`,
    notMentioned: (name, text) => `计划中没有出现“${text}”，无法把它变成输入项“${name}”。请按计划中的写法给出。`,
    sameText: (text) => `“${text}”只能变成一个输入项。`,
    noAnswer: (seconds) => `${seconds} 秒内没有回答`,
    noSubject: (cause) =>
      `没有找到主题${cause ? `（${cause}）` : ""}，因此模板没有输入项，只会重复同样的工作。如需指定，请加上 --force --set 名称=文字 重新保存。`,
    keptInCommand: (text, command, variable) =>
      `这条命令无法安全地换成变量，其中仍有“${text}”：${command}\n把模板用于其他主题之前，请改成读取 "$${variable}"。`,
    keptInText: (text, places) =>
      `${places.join("、")} 中仍有“${text}”（写法不同，或是命令用到的文件名）。如有影响，请编辑模板。`,
    flagsFirst: '请把 --template 和 --set 放在需求之前，含空格的值要加引号：--set topic="Q3 销售"。',
  },
};
