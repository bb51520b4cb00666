import { useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { request, url } from "../data/api.ts";
import { useT } from "../data/preferences.ts";
import { Link, useParam } from "../data/router.tsx";
import type { Board } from "../data/schemas.ts";
import { Icon } from "../parts/icon.tsx";
import { Markdown } from "../parts/markdown.tsx";
import { Empty, Loaded, usePage } from "../parts/states.tsx";

const MAX_TEXT_BYTES = 500_000;

async function contentOf(path: string): Promise<{ blob: Blob; isPicture?: boolean; text?: string }> {
  const blob = await (await request(path)).blob();
  if (blob.type.startsWith("image/")) return { blob, isPicture: true };
  const text = blob.size <= MAX_TEXT_BYTES ? await blob.text() : undefined;
  return text === undefined || text.includes("\0") ? { blob } : { blob, text };
}

/**
 * A link or an `img` cannot send the dashboard's key, so both use the bytes that were fetched. Such a URL has the
 * dashboard's origin, which is safe because the API gives no file a type that can run a script.
 */
function useObjectUrl(blob: Blob | undefined): string | undefined {
  const [address, setAddress] = useState<string>();
  useEffect(() => {
    const made = blob && URL.createObjectURL(blob);
    setAddress(made);
    return () => void (made && URL.revokeObjectURL(made));
  }, [blob]);
  return address;
}

/** A page or an SVG is shown as its source. */
function Preview({ board, name }: { board: Board; name: string }) {
  const { project } = useT().ui;
  const path = url`/v1/projects/${board.project}/file?path=${name}`;
  const query = useQuery({
    queryKey: [path, board.updated],
    queryFn: () => contentOf(path),
    meta: { isStatic: true },
    // A file may be large, so only the open one is kept.
    gcTime: 0,
  });
  const address = useObjectUrl(query.data?.blob);
  return (
    <div className="card sheet stack">
      <div className="buttons">
        <h2 className="grows">{name}</h2>
        {address && (
          <a className="button" href={address} download={name.split("/").at(-1)}>
            {project.download}
          </a>
        )}
      </div>
      <Loaded query={query}>
        {({ isPicture, text }) => {
          if (isPicture) return <img src={address} alt={name} />;
          if (text === undefined) return <Empty title={project.noPreview} />;
          return /\.(md|markdown)$/i.test(name) ? <Markdown text={text} /> : <pre>{text}</pre>;
        }}
      </Loaded>
    </div>
  );
}

export function Files({ board }: { board: Board }) {
  const { project } = useT().ui;
  const [shown, more] = usePage(board.files);
  const open = useParam("file") ?? board.files[0];
  if (!open) return <Empty title={project.noFiles} />;
  return (
    <div className="files">
      <div className="stack tight">
        <div className="card rows">
          {shown.map((file) => (
            <Link key={file} className="row" to={{ file }} title={file} aria-current={file === open}>
              <Icon name="file" />
              <span className="clipped">{file}</span>
            </Link>
          ))}
        </div>
        {more}
        <p className="muted">{board.dir}</p>
        {board.branch && <p className="muted">{project.branch(board.branch)}</p>}
      </div>
      <Preview key={open} board={board} name={open} />
    </div>
  );
}
