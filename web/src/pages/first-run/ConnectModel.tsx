import { type ReactNode, useState } from "react";
import { api, useAction, useApi } from "../../api.ts";
import { Problem } from "../../components/Problem.tsx";

const NAMES: Record<string, string> = {
  deepseek: "DeepSeek",
  anthropic: "Anthropic",
  openai: "OpenAI",
  google: "Google",
  openrouter: "OpenRouter",
  server: "Local server",
};

export function ConnectModel(): ReactNode {
  const { data: setup } = useApi("GET /setup", {}, { version: "" });
  const [provider, setProvider] = useState("deepseek");
  const connecting = useAction((form: FormData) => {
    const field = (name: string): string | undefined => String(form.get(name) ?? "").trim() || undefined;
    return api("POST /setup/model", {
      body: { provider, key: field("key"), url: field("url"), model: field("model") },
    });
  });
  const demo = useAction(async () => location.assign((await api("POST /setup/demo")).url));
  if (!setup) return null;

  const isServer = provider === "server";
  const defaultModel = setup.providers.find(({ name }) => name === provider)?.defaultModel;
  return (
    <>
      <form
        className="card form"
        onSubmit={(event) => {
          event.preventDefault();
          connecting.mutate(new FormData(event.currentTarget));
        }}
      >
        <fieldset className="choices">
          <legend>Provider</legend>
          {[...setup.providers.map(({ name }) => name), "server"].map((name) => (
            <label key={name}>
              <input type="radio" name="provider" checked={name === provider} onChange={() => setProvider(name)} />
              {NAMES[name] ?? name}
            </label>
          ))}
        </fieldset>
        {isServer && (
          <label>
            URL of an OpenAI-compatible server
            <input name="url" type="url" required placeholder="http://127.0.0.1:8080/v1" />
          </label>
        )}
        {/* Keyed, so that one provider's key is never sent to another. */}
        <label key={`key ${provider}`}>
          {isServer ? "API key, if it needs one" : "API key"}
          <input name="key" type="password" required={!isServer} autoComplete="off" />
        </label>
        <label key={`model ${provider}`}>
          {isServer ? "Model" : "Model, if not the usual one"}
          <input name="model" placeholder={defaultModel} />
        </label>
        <p className="quiet">
          The key is tested with one small request, and kept in Drover's home, where only you can read it.
        </p>
        <Problem error={connecting.error} />
        <div className="actions">
          <button type="submit" className="primary" disabled={connecting.isPending}>
            {connecting.isPending ? "Testing…" : "Test and connect"}
          </button>
        </div>
      </form>
      {setup.hasDemo && (
        <div className="actions">
          <span className="quiet">No API key? See a sample repository with a scripted model.</span>
          <button type="button" className="aside" disabled={demo.isPending} onClick={() => demo.mutate()}>
            {demo.isPending ? "Starting…" : "Try the demo"}
          </button>
        </div>
      )}
      <Problem error={demo.error} />
    </>
  );
}
