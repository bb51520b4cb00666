// The title and the text of a pull request. Models wrote much of it, and a forge acts on what it reads, so all of that is
// in a block of code and mentions nobody.

import { isUndone, isWork } from "../../history/rounds.ts";
import type { Messages } from "../../i18n/messages.ts";
import { headAndTail } from "../../tools/long-text.ts";
import { isInRound } from "../dialogue.ts";
import { firstSentenceOf, subjectOf } from "../git/commit-message.ts";
import type { Project } from "../store.ts";
import type { RoundSummary } from "../views/project-file.ts";
import type { Work } from "./work.ts";

/** Well within GitHub's limit, and that of a command line. */
const MAX_CHARS = 20_000;
const [START, END] = ["<!-- muster -->", "<!-- /muster -->"];

/** An invisible word joiner keeps `@name` from pinging a person or a bot, and `fixes #1` from closing an issue. */
const inert = (text: string): string => text.replace(/@(?=\w)|#(?=\d)|<(?=!--)|\/(?=issues\/\d)/g, "$&\u2060");

/** Indented, since text can end a fence, and GitLab runs a line that starts with a slash. */
const asCode = (text: string): string =>
  text
    .split(/\r\n|[\n\r\u2028\u2029]/)
    .map((line) => `    ${line.replace(/\p{Cc}/gu, " ")}`)
    .join("\n");

/** With no secret, and no path that names the user's folders. */
const publicText = ({ secrets, repository, config }: Work, text: string): string =>
  inert(secrets.mask(text).replaceAll(repository.root, ".").replaceAll(`${config.home.user}/`, "~/"));

export function titleOf(work: Work): string {
  const { goal, tasks, project } = work.file;
  return subjectOf(firstSentenceOf(publicText(work, goal || (tasks.length === 1 && tasks[0]?.description) || project)));
}

interface Facts {
  project: Project;
  /** The present round. */
  round: RoundSummary;
  commitsLeftOut: number;
  /** The text that the pull request has now. What people have written around Muster's part stays. */
  present: string;
}

export function bodyOf(work: Work, { project, round, commitsLeftOut, present }: Facts, t: Messages): string {
  const { dialogue, settings } = project;
  const history = work.rounds.filter((one) => isWork(one, settings));
  // What has been undone whole is no part of the pull request.
  const standing = [...dialogue.past, round].flatMap(({ request, proof }, index) => {
    const own = history.filter(isInRound(dialogue, index + 1));
    const isGone = own.length > 0 && own.every(isUndone) && dialogue.followUp;
    return isGone ? [] : [{ text: [request, proof].filter(Boolean).join("\n\n"), isPartlyUndone: own.some(isUndone) }];
  });
  const proof = headAndTail(publicText(work, standing.map(({ text }) => text).join("\n\n---\n\n")), MAX_CHARS);
  const hasUndone = standing.some(({ isPartlyUndone }) => isPartlyUndone);
  const caveats = [hasUndone && t.delivery.body.undone, commitsLeftOut > 0 && t.delivery.body.otherBase];
  const own = [START, t.delivery.body.heading, asCode(proof), ...caveats, END].filter(Boolean).join("\n\n");
  const [start, end] = [present.indexOf(START), present.indexOf(END)];
  if (start < 0 || end < start) return [present.trimEnd(), own].filter(Boolean).join("\n\n");
  return present.slice(0, start) + own + present.slice(end + END.length);
}
