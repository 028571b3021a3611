import { type ClipboardEvent, type KeyboardEvent, type ReactNode, useEffect, useRef, useState } from "react";
import { type AttachmentView, api, useAction } from "../../api.ts";
import { Problem } from "../../components/Problem.tsx";
import { size } from "../../format.ts";

const DRAFT = "drover.draft";
/** A paste this long is a log, not a sentence. */
const LOG = { lines: 25, characters: 3000 };

export function Composer(): ReactNode {
  const [text, setText] = useState(() => sessionStorage.getItem(DRAFT) ?? "");
  const [attachments, setAttachments] = useState<AttachmentView[]>([]);
  const field = useRef<HTMLTextAreaElement>(null);
  const picker = useRef<HTMLInputElement>(null);
  /** A message whose sending failed may have arrived all the same, so it keeps its key until it is changed. */
  const key = useRef(newKey());
  const edit = (changed: string): void => {
    key.current = newKey();
    sessionStorage.setItem(DRAFT, changed);
    setText(changed);
  };

  const uploading = useAction(async (files: File[]) => {
    for (const file of files) {
      const stored = await api("POST /attachments", {
        query: { name: file.name },
        body: new Uint8Array(await file.arrayBuffer()),
      });
      setAttachments((earlier) => [...earlier, stored]);
    }
  });
  const sending = useAction(async () => {
    await api("POST /messages", {
      body: {
        text: text.trim() || "See the attachment.",
        key: key.current,
        attachments: attachments.map(({ id }) => id),
      },
    });
    // Whatever has been typed since stays.
    edit(field.current?.value.replace(text, "") ?? "");
    setAttachments([]);
  });
  const canSend = (text.trim() !== "" || attachments.length > 0) && !sending.isPending && !uploading.isPending;

  const onKeyDown = (event: KeyboardEvent): void => {
    // Enter also confirms a word in a Chinese or Japanese input method.
    if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
    event.preventDefault();
    if (canSend) sending.mutate();
  };
  const onPaste = (event: ClipboardEvent): void => {
    const pasted = event.clipboardData.getData("text/plain");
    const isLog = pasted.length > LOG.characters || pasted.split("\n").length > LOG.lines;
    const files = isLog ? [new File([pasted], "pasted.log")] : pasted ? [] : [...event.clipboardData.files];
    if (files.length === 0) return;
    event.preventDefault();
    uploading.mutate(files);
  };
  useFocusOnSlash(field);

  return (
    <form
      className="composer"
      onSubmit={(event) => {
        event.preventDefault();
        sending.mutate();
      }}
      onDragOver={(event) => event.preventDefault()}
      onDrop={(event) => {
        if (event.dataTransfer.files.length === 0) return;
        event.preventDefault();
        uploading.mutate([...event.dataTransfer.files]);
      }}
    >
      <textarea
        ref={field}
        rows={1}
        aria-label="Message"
        placeholder="Ask for anything"
        value={text}
        onChange={(event) => edit(event.target.value)}
        onKeyDown={onKeyDown}
        onPaste={onPaste}
      />
      <div className="actions">
        <button type="button" className="plain" onClick={() => picker.current?.click()}>
          Attach
        </button>
        <input
          ref={picker}
          type="file"
          multiple
          hidden
          onChange={({ target }) => {
            uploading.mutate([...(target.files ?? [])]);
            target.value = "";
          }}
        />
        {attachments.map(({ id, name, bytes }) => (
          <button
            key={id}
            type="button"
            className="chip"
            aria-label={`Remove ${name}`}
            onClick={() => setAttachments(attachments.filter((each) => each.id !== id))}
          >
            {name} <span className="quiet">{size(bytes)} ×</span>
          </button>
        ))}
        <button type="submit" className="primary aside" disabled={!canSend}>
          Send
        </button>
      </div>
      <Problem error={sending.error ?? uploading.error} />
    </form>
  );
}

function useFocusOnSlash(field: { current: HTMLElement | null }): void {
  useEffect(() => {
    const focus = (event: globalThis.KeyboardEvent): void => {
      if (event.key !== "/" || (event.target as HTMLElement).matches("input, textarea")) return;
      event.preventDefault();
      field.current?.focus();
    };
    addEventListener("keydown", focus);
    return () => removeEventListener("keydown", focus);
  }, [field]);
}

/** `randomUUID` exists only on secure pages, which one on a plain address in the local network is not. */
function newKey(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}
