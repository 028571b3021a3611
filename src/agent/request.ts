// Each request of an agent is the one before it with more at the end, until a new window starts. So whatever a model
// is shown is first stored in the transcript, and a request is built from nothing else.

import { boardUpdate, hasOtherScope } from "../context/board.ts";
import { picturesIn, withFewerPictures } from "../context/window/images.ts";
import { messagesOf } from "../context/window/window.ts";
import type { Entry } from "../core/agents.ts";
import { newId } from "../core/ids.ts";
import type { ModelRequest } from "../model/request.ts";
import type { Role } from "./role.ts";
import { declare, type Step } from "./tool.ts";
import { append, startWindow } from "./transcript.ts";

export async function buildRequest(step: Step, role: Role, fitted: Entry[]): Promise<ModelRequest> {
  const { tx, agent } = step;
  const board = await role.board?.(step);
  const fewer = withFewerPictures(fitted, role.seesBack);
  const mustChange = fewer !== fitted || (board && hasOtherScope(fitted, board));
  const window = mustChange ? await startWindow(tx, agent, fewer) : [...fitted];

  const update = board && boardUpdate(window, board);
  if (update) {
    const entry = { id: newId("ent"), ...update };
    await append(tx, agent, entry);
    window.push(entry);
  }
  return {
    instructions: await role.instructions(step),
    tools: declare(role.tools),
    messages: messagesOf(window, await picturesIn(tx, window)),
  };
}
