// A full-duplex chat: notices arrive above the editor while the person types.

import { randomUUID } from "node:crypto";
import {
  Editor,
  isKeyRelease,
  matchesKey,
  ProcessTerminal,
  Spacer,
  type Terminal,
  TuiMainScreen,
} from "@earendil-works/pi-tui";
import { type SingleNeed, whatNeedsYou } from "../../core/api/needs-you.ts";
import { messageOf, Refusal } from "../../core/errors.ts";
import type { NoticeId } from "../../core/ids.ts";
import type { Client } from "../common/client.ts";
import { danger, editorTheme } from "../common/theme.ts";
import { DecisionBar } from "./decision-bar.ts";
import { History } from "./history.ts";
import { StatusLine } from "./status-line.ts";

const NOTICES_AT_START = 10;
const WELCOME =
  'Ask for anything, several things at once if you like. "status" and "stop" need no model. Ctrl+C leaves; the work goes on.';

export async function chat(client: Client): Promise<void> {
  if (!process.stdin.isTTY || !process.stdout.isTTY) {
    throw new Refusal("invalid", "`drover chat` needs a terminal. From a script, use `drover send TEXT --wait`.");
  }
  await new Chat(client, new ProcessTerminal()).run();
  process.exit(0);
}

export class Chat {
  readonly #client: Client;
  readonly #screen: TuiMainScreen;
  readonly #editor: Editor;
  readonly #history = new History();
  readonly #decisions = new DecisionBar();
  readonly #statusLine = new StatusLine();
  readonly #leaving = new AbortController();
  #lastNotice: NoticeId | undefined;
  /** A message whose sending failed may have arrived all the same, so it keeps its key for the next try. */
  #unsent: { text: string; key: string } | undefined;

  constructor(client: Client, terminal: Terminal) {
    this.#client = client;
    this.#screen = new TuiMainScreen(terminal);
    this.#editor = new Editor(this.#screen, editorTheme, { paddingX: 1 });
    this.#editor.onSubmit = (text) => void this.#send(text);
    for (const part of [this.#history, this.#decisions, new Spacer(1), this.#editor, this.#statusLine])
      this.#screen.addChild(part);
    this.#screen.setFocus(this.#editor);
    this.#screen.addInputListener((key) => {
      if (isKeyRelease(key) || !this.#press(key)) return undefined;
      this.#screen.requestRender();
      return { consume: true };
    });
  }

  /** Resolves when the person leaves. */
  async run(): Promise<void> {
    const earlier = await this.#client.latestNotices(NOTICES_AT_START);
    this.#history.addAside(WELCOME);
    for (const notice of earlier) this.#history.addNotice(notice);
    this.#lastNotice = earlier.at(-1)?.id;
    await this.#refresh();

    const onLost = (): void => {
      this.#statusLine.status = undefined;
      this.#screen.requestRender();
    };
    this.#screen.start();
    await this.#client.watch(() => this.#refresh(), onLost, this.#leaving.signal).finally(() => this.#screen.stop());
  }

  async #refresh(): Promise<void> {
    const [notices, status] = await Promise.all([
      this.#client.noticesAfter(this.#lastNotice),
      this.#client.api("GET /status"),
    ]);
    for (const notice of notices) this.#history.addNotice(notice);
    this.#lastNotice = notices.at(-1)?.id ?? this.#lastNotice;
    this.#statusLine.status = status;
    this.#decisions.update(whatNeedsYou(status).filter((need) => need.kind !== "merges"));
    this.#screen.requestRender();
  }

  /** Returns whether the key was the chat's, and not the editor's. */
  #press(key: string): boolean {
    const isEmpty = this.#editor.getText() === "";
    const choice = this.#decisions.answerFor(key);
    if (choice === "too-soon")
      this.#history.addAside("That key came right after an answer or a new question, so it did nothing.");
    else if (choice) void this.#report(this.#answer(choice.need, choice.answer));
    else if (matchesKey(key, "tab")) this.#decisions.showNext();
    else if (matchesKey(key, "ctrl+o")) this.#history.isUnfolded = !this.#history.isUnfolded;
    else if (matchesKey(key, "ctrl+c") && !isEmpty) this.#editor.setText("");
    else if (matchesKey(key, "ctrl+c") || (matchesKey(key, "ctrl+d") && isEmpty)) this.#leaving.abort();
    else return false;
    return true;
  }

  #answer(need: SingleNeed, answer: string): Promise<{ text: string }> {
    const params = { id: need.id };
    return need.kind === "failure"
      ? this.#client.api(answer === "retry" ? "POST /work/:id/resume" : "POST /work/:id/drop", { params })
      : this.#client.api("POST /decisions/:id", { params, body: { answer, commit: need.decision.commit } });
  }

  async #send(text: string): Promise<void> {
    if (text.trim() === "") return;
    const key = this.#unsent?.text === text ? this.#unsent.key : randomUUID();
    this.#history.addOwn(text);
    this.#editor.addToHistory(text);
    try {
      await this.#client.send(text, false, key);
      this.#unsent = undefined;
    } catch (error) {
      this.#unsent = { text, key };
      if (this.#editor.getText() === "") this.#editor.setText(text);
      this.#history.addAside(`Not sent. ${messageOf(error)}`, danger);
    }
    this.#screen.requestRender();
  }

  async #report(outcome: Promise<{ text: string }>): Promise<void> {
    await outcome.then(
      ({ text }) => this.#history.addAside(text),
      (error: unknown) => this.#history.addAside(messageOf(error), danger),
    );
    this.#screen.requestRender();
  }
}
