import { useState } from "react";
import { useStatic } from "../data/live.ts";
import { fieldsOf } from "../data/mutation.ts";
import { languageOfNewWork, useT } from "../data/preferences.ts";
import { AttachButton, AttachmentList } from "../parts/attachments.tsx";
import { CapFields } from "../parts/cap-fields.tsx";
import { Field, Form, sendOnEnter } from "../parts/form.tsx";
import { ErrorMessage } from "../parts/states.tsx";
import { type Fields, holdsTwo, REQUEST, useRequestBox } from "./request-draft.ts";
import { type Template, TemplateFields, valuesIn } from "./template-fields.tsx";

export function RequestBox() {
  const { ui, requestBox: words } = useT();
  const { home } = ui;
  const { given, setGiven, files, send, isPending, error } = useRequestBox(REQUEST);
  const [hadOptions] = useState(Boolean(given.dir || given.maxTokens || given.maxCost));
  const templates = useStatic<Template[]>("/v1/templates").data;
  const template = templates?.find(({ name }) => name === given.template);
  function submit(fields: Fields) {
    const { request, dir, maxTokens, maxCost } = fields;
    const how = template ? { template: template.name, set: valuesIn(fields, template) } : { review: true };
    send("/v1/projects", { request, dir, maxTokens, maxCost, ...how, language: languageOfNewWork() });
  }
  function keep(form: HTMLFormElement) {
    setGiven({ ...(!templates && given), ...fieldsOf(form) });
    holdsTwo.set(false);
  }
  const isComplete = template?.needsRequest === false || (given.request && (templates || !given.template));
  return (
    <Form
      className="request"
      onChange={({ currentTarget }) => keep(currentTarget)}
      onSend={submit}
      {...files.dropTarget}
    >
      <h1>{home.ask}</h1>
      {holdsTwo.useValue() && (
        <p role="status" className="note" data-tone="busy">
          {words.bothKept}
        </p>
      )}
      <div className="card composer">
        <textarea
          name="request"
          aria-label={home.ask}
          placeholder={template ? (template.needsRequest ? words.subject : words.more) : home.example}
          rows={3}
          defaultValue={given.request}
          onKeyDown={sendOnEnter}
        />
        {template && <TemplateFields key={template.name} template={template} given={given} />}
        <AttachmentList files={files} />
        <div className="buttons">
          <AttachButton files={files} />
          {templates && (
            <select name="template" className="chip" aria-label={words.template} defaultValue={template?.name}>
              <option value="">{words.noTemplate}</option>
              {templates.map(({ name }) => (
                <option key={name}>{name}</option>
              ))}
            </select>
          )}
          <span className="muted promise">{template ? words.startsAtOnce(template.tasks) : home.promise}</span>
          <button type="submit" className="primary" disabled={isPending || files.isUploading || !isComplete}>
            {template ? ui.review.start : home.submit}
          </button>
        </div>
      </div>
      <details open={hadOptions}>
        <summary>{home.options}</summary>
        <div className="fields">
          <Field label={home.dir}>
            <input name="dir" placeholder={home.newFolder} defaultValue={given.dir} />
          </Field>
          <CapFields given={given} />
        </div>
      </details>
      <ErrorMessage text={error?.message} />
    </Form>
  );
}
