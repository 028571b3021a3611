import { type ReactNode, useEffect, useState } from "react";

interface Props {
  label: string;
  placeholder: string;
  verb: string;
  /** Under this name, unsent text outlasts a reload and a visit to another page. */
  keptAs?: string;
  /** From `useAction`. Its owner shows how it went. */
  action: { isPending: boolean; mutate(text: string, options: { onSuccess(): void }): void };
}

/** One line of text and its button. The text stays until it has been taken. */
export function LineForm({ label, placeholder, verb, keptAs, action }: Props): ReactNode {
  const [text, setText] = useState(() => (keptAs && sessionStorage.getItem(keptAs)) || "");
  useEffect(() => {
    if (keptAs && text) sessionStorage.setItem(keptAs, text);
    else if (keptAs) sessionStorage.removeItem(keptAs);
  }, [keptAs, text]);
  return (
    <form
      className="actions"
      onSubmit={(event) => {
        event.preventDefault();
        action.mutate(text, { onSuccess: () => setText((now) => (now === text ? "" : now)) });
      }}
    >
      <input
        aria-label={label}
        placeholder={placeholder}
        value={text}
        onChange={(event) => setText(event.target.value)}
      />
      <button type="submit" disabled={!text.trim() || action.isPending}>
        {verb}
      </button>
    </form>
  );
}
