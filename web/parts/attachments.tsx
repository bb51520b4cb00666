// Attachments by drag, paste and a button. A file is uploaded at once, and the form then sends its path as `attach`:
//
//   const files = useAttachments(draftKey);
//   <Form {...files.dropTarget}> <AttachmentList files={files} /> <AttachButton files={files} /> </Form>
//
// The form waits while `files.isUploading`, sends `attach: files.paths`, and then calls `files.takeSent(attach)`.
import "./attachments.css";
import { type ClipboardEvent, type DragEvent, useRef, useState } from "react";
import type * as z from "zod";
import type { upload } from "../../src/gateway/routes/uploads.ts";
import type { LocalizedText } from "../../src/i18n/messages.ts";
import { MAX_ATTACHMENT_MB } from "../../src/sessions/inputs/limits.ts";
import { request, url } from "../data/api.ts";
import { draftOf, saveDraft, useDraft } from "../data/draft.ts";
import { useT } from "../data/preferences.ts";
import { signal } from "../data/signal.ts";
import { Icon } from "./icon.tsx";
import { ErrorMessage } from "./states.tsx";

export type Upload = z.output<typeof upload>;
export type Attachments = ReturnType<typeof useAttachments>;

/** Outside React, since an upload goes on while another page is visited. */
const underWay = signal<{ key: string; id: string; name: string }[]>([]);

export const attachmentsOf = (key: string): Upload[] => draftOf(`attachments ${key}`) ?? [];
export const saveAttachments = (key: string, uploads: Upload[]) =>
  saveDraft(`attachments ${key}`, uploads.length > 0 ? uploads : undefined);

/** By form: settles once all files that have been added so far are listed or refused. */
const lastAdded = new Map<string, Promise<unknown>>();

/** Files are uploaded side by side, and listed in the order in which they were added. */
function attachInOrder(key: string, file: File): Promise<LocalizedText | undefined> {
  const earlier = lastAdded.get(key);
  const attached = attach(key, file, earlier);
  lastAdded.set(key, Promise.all([earlier, attached]));
  return attached;
}

/** Returns why the file is not attached, if it is not. */
async function attach(
  key: string,
  file: File,
  earlier: Promise<unknown> | undefined,
): Promise<LocalizedText | undefined> {
  const { name, size } = file;
  if (size > MAX_ATTACHMENT_MB * 2 ** 20) return (t) => t.uploads.tooLarge(name, MAX_ATTACHMENT_MB);
  const entry = { key, id: crypto.randomUUID(), name };
  underWay.set([...underWay.get(), entry]);
  try {
    // A dropped folder looks like a file until it is read.
    const body = await file.arrayBuffer().catch(() => undefined);
    if (!body) return (t) => t.uploads.unreadable(name);
    const headers = { "content-type": "application/octet-stream" };
    const response = await request(url`/v1/uploads?name=${name}`, { method: "POST", headers, body });
    const saved: Upload = await response.json();
    await earlier;
    saveAttachments(key, [...attachmentsOf(key), saved]);
    return undefined;
  } catch (error) {
    return () => `${name}: ${(error as Error).message}`;
  } finally {
    underWay.set(underWay.get().filter((one) => one !== entry));
  }
}

const holdsFiles = ({ dataTransfer }: DragEvent) => dataTransfer.types.includes("Files");

/** Cells and paragraphs that are copied from an office program come with a picture of themselves. */
const isRichText = ({ types }: DataTransfer) => types.includes("text/html") && types.includes("text/plain");

export function useAttachments(key: string) {
  const [uploads] = useDraft<Upload[]>(`attachments ${key}`, []);
  const pending = underWay.useValue().filter((one) => one.key === key);
  const [refusals, setRefusals] = useState<LocalizedText[]>([]);
  const [isDropping, setDropping] = useState(false);

  async function add(files: Iterable<File>): Promise<void> {
    setRefusals([]);
    const results = await Promise.all([...files].map((file) => attachInOrder(key, file)));
    setRefusals((earlier) => [...earlier, ...results.filter((one) => one !== undefined)]);
  }

  return {
    uploads,
    pending,
    refusals,
    add,
    paths: uploads.length > 0 ? uploads.map(({ path }) => path) : undefined,
    isUploading: pending.length > 0,
    remove({ id }: Upload): void {
      setRefusals([]);
      saveAttachments(
        key,
        attachmentsOf(key).filter((one) => one.id !== id),
      );
      // One that stays behind expires.
      request(url`/v1/uploads/${id}`, { method: "DELETE" }).catch(() => {});
    },
    /** Removes the files with these paths and returns them. Those that were attached during the send stay. */
    takeSent(paths: unknown): Upload[] {
      const [all, isSent] = [attachmentsOf(key), ({ path }: Upload) => [paths].flat().includes(path)];
      const unsent = all.filter((one) => !isSent(one));
      setRefusals([]);
      saveAttachments(key, unsent);
      return all.filter(isSent);
    },
    dropTarget: {
      "data-dropping": isDropping,
      onDragOver(event: DragEvent) {
        if (!holdsFiles(event)) return;
        event.preventDefault();
        setDropping(true);
      },
      onDragLeave: () => setDropping(false),
      onDrop(event: DragEvent) {
        if (!holdsFiles(event)) return;
        event.preventDefault();
        setDropping(false);
        add(event.dataTransfer.files);
      },
      onPaste(event: ClipboardEvent) {
        if (event.clipboardData.files.length === 0 || isRichText(event.clipboardData)) return;
        event.preventDefault();
        add(event.clipboardData.files);
      },
    },
  };
}

export function AttachButton({ files }: { files: Attachments }) {
  const label = useT().uploads.attach;
  const picker = useRef<HTMLInputElement>(null);
  return (
    <>
      <button
        type="button"
        className="quiet square"
        aria-label={label}
        title={label}
        onClick={() => picker.current?.click()}
      >
        <Icon name="clip" />
      </button>
      <input
        ref={picker}
        type="file"
        multiple
        hidden
        onChange={({ target }) => {
          files.add(target.files ?? []);
          target.value = "";
        }}
      />
    </>
  );
}

export function AttachmentList({ files }: { files: Attachments }) {
  const t = useT();
  return (
    <>
      <ul className="buttons attachments" aria-label={t.uploads.attached}>
        {files.uploads.map((one) => (
          <li key={one.id}>
            <Icon name="file" />
            <span className="clipped">{one.name}</span>
            <button
              type="button"
              className="quiet square"
              aria-label={t.uploads.remove(one.name)}
              onClick={() => files.remove(one)}
            >
              <Icon name="close" />
            </button>
          </li>
        ))}
        {files.pending.map(({ id, name }) => (
          <li key={id} aria-busy="true">
            <Icon name="busy" />
            <span className="clipped">{t.uploads.sending(name)}</span>
          </li>
        ))}
      </ul>
      <ErrorMessage text={files.refusals.map((text) => text(t)).join("\n")} />
    </>
  );
}
