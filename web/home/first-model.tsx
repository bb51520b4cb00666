// A first visit with no model, or with one that is refused. The key is in its field alone: no draft keeps it.
import { useState } from "react";
import type * as z from "zod";
import type { adopted, offers } from "../../src/gateway/routes/setup.ts";
import type { Refusal } from "../alerts.tsx";
import { useDraft } from "../data/draft.ts";
import { refreshAll, useStatic } from "../data/live.ts";
import { useApiMutation } from "../data/mutation.ts";
import { useT } from "../data/preferences.ts";
import { Field, Form } from "../parts/form.tsx";
import { ErrorMessage, Loaded, Spinner } from "../parts/states.tsx";

type Offers = z.output<typeof offers>;
export type Adopted = z.output<typeof adopted>;

interface Props {
  refusal: Refusal | undefined;
  onDone(model: Adopted): void;
}

function ModelForm({ providers, keyFile, refusal, onDone }: Offers & Props) {
  const words = useT().firstModel;
  const [given, setGiven] = useDraft<{ provider?: string; baseUrl?: string; model?: string }>("first model", {});
  const [key, setKey] = useState("");
  const { mutate, isPending, error } = useApiMutation((answer: Adopted) => {
    onDone(answer);
    refreshAll().then(() => setGiven());
  });
  const offer =
    providers.find(({ id }) => id === (given.provider ?? refusal?.provider)) ??
    providers.find((one) => one.key === "known") ??
    providers[0];
  if (!offer) return null;
  const { id, isOwnServer, addresses } = offer;
  const refused = refusal?.provider === id ? refusal : undefined;
  const bound = (name: "baseUrl" | "model") => ({
    value: given[name] ?? "",
    onChange: ({ target }: { target: { value: string } }) => setGiven({ ...given, [name]: target.value }),
  });
  const asksForKey =
    offer.key === "needed" || offer.key === "optional" || (offer.key === "known" && refused && !refused.exportedAs);
  function choose(provider: string) {
    setGiven({ provider });
    // One provider's key must not go to another.
    setKey("");
  }
  return (
    <Form
      className="card sheet stack"
      isReadOnly={isPending}
      onSend={() =>
        mutate({ path: "/v1/setup", body: { ...given, provider: id, model: given.model || refused?.modelId, key } })
      }
    >
      <div className="fields">
        <Field label={words.provider}>
          <select value={id} onChange={({ target }) => choose(target.value)}>
            {providers.map((one) => (
              <option key={one.id} value={one.id}>
                {words.providers[one.id] ?? one.id}
              </option>
            ))}
          </select>
        </Field>
        {isOwnServer && (
          <Field label={words.address}>
            <input
              inputMode="url"
              required={addresses.length === 0}
              placeholder={addresses[0] ?? "http://127.0.0.1:8000/v1"}
              {...bound("baseUrl")}
            />
          </Field>
        )}
        {addresses.length > 1 && (
          <Field label={words.region}>
            <select {...bound("baseUrl")}>
              {addresses.map((address) => (
                <option key={address} value={address}>
                  {new URL(address).host}
                </option>
              ))}
            </select>
          </Field>
        )}
        <Field label={words.model}>
          <input
            spellCheck={false}
            autoCapitalize="off"
            placeholder={refused?.modelId ?? offer.defaultModel ?? words.onlyModel}
            {...bound("model")}
          />
        </Field>
      </div>
      {asksForKey && (
        <Field label={offer.key === "optional" ? words.optionalKey : words.key}>
          <input
            type="password"
            autoComplete="off"
            required={offer.key === "needed"}
            value={key}
            onChange={({ target }) => setKey(target.value)}
          />
        </Field>
      )}
      <ErrorMessage text={error?.message} />
      <div className="buttons">
        <div className="muted grows">
          {isPending ? (
            <Spinner text={words.testing} />
          ) : asksForKey ? (
            words.keptIn(keyFile)
          ) : (
            offer.key === "known" && words.knownKey
          )}
        </div>
        <button type="submit" className="primary" disabled={isPending}>
          {words.connect}
        </button>
      </div>
    </Form>
  );
}

export function FirstModel({ refusal, onDone }: Props) {
  const { firstModel: words, alerts } = useT();
  return (
    <div className="request">
      <h1>{refusal ? alerts.refused : words.title}</h1>
      <p className="muted">{refusal ? words.refused(`${refusal.provider}/${refusal.modelId}`) : words.hint}</p>
      {refusal?.exportedAs && (
        <p className="note" data-tone="attention">
          {words.refusedExport(refusal.exportedAs)}
        </p>
      )}
      <Loaded query={useStatic<Offers>("/v1/setup")}>
        {(offered) => <ModelForm {...offered} refusal={refusal} onDone={onDone} />}
      </Loaded>
    </div>
  );
}

export function ModelAnswered({ model, callsTools }: Adopted) {
  const words = useT().firstModel;
  return (
    <p role="status" className="note" data-tone={callsTools ? "good" : "attention"}>
      {(callsTools ? words.answered : words.callsNoTools)(model)}
    </p>
  );
}
