// Output as a terminal would end up showing it, so that a progress bar is one line and not three hundred.

import { stripVTControlCharacters } from "node:util";

const ESCAPE = "\u001b";
/** A return without a line feed, a backspace, or a move of the cursor. */
const REDRAWS = new RegExp(`\\r(?![\\r\\n])|[\\b]|${ESCAPE}\\[\\d*[ADFG]`);
const NEARBY_MOVE = new RegExp(`(${ESCAPE}\\[(?:\\d*[A-GK]|0?J))`);
const SCREEN = { cols: 200, rows: 100 };
const MOST_ROWS = 20_000;

/** Only the lines from the first redrawing to the last go through a terminal, which turns tabs into spaces. */
export async function asOnScreen(output: string): Promise<string> {
  if (!REDRAWS.test(output)) return output;
  const all = output.split("\n");
  // A cursor that moves up may draw over a whole screen.
  const reach = new RegExp(`${ESCAPE}\\[\\d*[AF]`).test(output) ? SCREEN.rows : 0;
  const first = Math.max(all.findIndex((line) => REDRAWS.test(line)) - reach, 0);
  const end = Math.min(all.findLastIndex((line) => REDRAWS.test(line)) + 1 + reach, first + MOST_ROWS / 2);
  return [...all.slice(0, first), await render(all.slice(first, end).join("\n")), ...all.slice(end)].join("\n");
}

async function render(text: string): Promise<string> {
  const { Terminal } = (await import("@xterm/headless")).default;
  const terminal = new Terminal({
    ...SCREEN,
    scrollback: MOST_ROWS,
    convertEol: true,
    allowProposedApi: true,
    logLevel: "off",
  });
  await new Promise<void>((resolve) => terminal.write(withoutWiping(text), resolve));
  const { active } = terminal.buffer;
  let shown = "";
  for (let index = 0; index < active.length; index++) {
    const goesOn = active.getLine(index + 1)?.isWrapped ?? false;
    shown += `${active.getLine(index)?.translateToString(!goesOn)}${goesOn ? "" : "\n"}`;
  }
  terminal.dispose();
  return shown.trimEnd();
}

/** Leaves only what redraws nearby text. To clear the screen would hide a failure that was printed before. */
function withoutWiping(text: string): string {
  const plain = (part: string): string => stripVTControlCharacters(part).replace(/[^\P{Cc}\n\r\t\b]/gu, "");
  return text
    .split(NEARBY_MOVE)
    .map((part, index) => (index % 2 === 1 ? part : plain(part)))
    .join("");
}
