// Undo and redo. The dialog first shows what would happen, and so any clash before a file is touched.
import { useQuery } from "@tanstack/react-query";
import { useId, useRef, useState } from "react";
import type * as z from "zod";
import type { historyState, reverted } from "../../src/gateway/routes/history.ts";
import { readByPost, url } from "../data/api.ts";
import { useLiveQuery } from "../data/live.ts";
import { useApiMutation } from "../data/mutation.ts";
import { useT } from "../data/preferences.ts";
import { Form } from "../parts/form.tsx";
import { ErrorMessage, Spinner, usePage } from "../parts/states.tsx";

export type HistoryState = z.output<typeof historyState>;
type Reverted = z.output<typeof reverted>;

export const useHistory = (project: string) => useLiveQuery<HistoryState>(url`/v1/projects/${project}/history`);

function Names({ files }: { files: { path: string; remark?: string }[] }) {
  const [shown, more] = usePage(files, { size: 8 });
  return (
    <div>
      {shown.map(({ path, remark }) => (
        <p key={path} className="changed">
          <code>{path}</code> <span className="muted">{remark}</span>
        </p>
      ))}
      {more}
    </div>
  );
}

function Forecast({ files, clashes, lost, uncertain }: Reverted) {
  const t = useT();
  const { changes: words } = t.projectPage;
  const named = (paths: string[]) => <Names files={paths.map((path) => ({ path }))} />;
  return (
    <>
      {files.length > 0 && <Names files={files.map(({ path, change }) => ({ path, remark: words.willBe[change] }))} />}
      {clashes.length > 0 && (
        <div className="note stack tight" data-tone="attention">
          <p>{words.clashes}</p>
          {named(clashes)}
          <p>{words.keepBothMeans}</p>
        </div>
      )}
      {lost.length > 0 && <ErrorMessage text={t.history.lost(lost.join(", "))} />}
      {uncertain.length > 0 && (
        <div>
          {words.uncertain}
          {named(uncertain)}
        </div>
      )}
    </>
  );
}

function Confirmation({
  path,
  label,
  revision,
  onClose,
}: Record<"path" | "label" | "revision", string> & { onClose(): void }) {
  const t = useT();
  const forecast = useQuery({
    queryKey: [path, revision],
    queryFn: () => readByPost<Reverted>(path, '{"dryRun":true}'),
    meta: { isStatic: true },
    gcTime: 0,
  });
  const { mutate, isPending, error } = useApiMutation(onClose);
  const keepBoth = Boolean(forecast.data?.clashes.length);
  // A refusal may be for a clash that has arisen since, which the new forecast then shows.
  const send = () => mutate({ path, body: { keepBoth } }, { onError: () => forecast.refetch() });
  return (
    <Form onSend={send}>
      {forecast.isPending && <Spinner text={t.ui.loading} />}
      {forecast.data && <Forecast {...forecast.data} />}
      <ErrorMessage text={(forecast.error ?? (keepBoth ? null : error))?.message} />
      <div className="buttons end">
        <button type="button" onClick={onClose}>
          {t.ui.back}
        </button>
        <button type="submit" className="primary" disabled={isPending || forecast.isFetching || !forecast.isSuccess}>
          {keepBoth ? t.projectPage.changes.keepBoth : label}
        </button>
      </div>
    </Form>
  );
}

interface Props {
  project: string;
  verb: "undo" | "redo";
  history: HistoryState;
  /** The round that is shown. Beside it, a button that would take another is hidden. */
  round: number | undefined;
}

export function Revert({ project, verb, history, round }: Props) {
  const taken = history[verb];
  const { changes: words } = useT().projectPage;
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  const [isOpen, setOpen] = useState(false);
  function open() {
    dialog.current?.showModal();
    setOpen(true);
  }
  return (
    <>
      {taken && taken.round === (round ?? taken.round) && (
        <button type="button" onClick={open}>
          {words[verb]}
        </button>
      )}
      <dialog ref={dialog} className="revert" aria-labelledby={id} onClose={() => setOpen(false)}>
        <h2 id={id}>{words[taken?.isApply ? "asksOfApply" : "asks"][verb]}</h2>
        {isOpen && (
          <Confirmation
            path={url`/v1/projects/${project}/${verb}`}
            label={words[verb]}
            revision={history.revision}
            onClose={() => dialog.current?.close()}
          />
        )}
      </dialog>
    </>
  );
}
