import type { ReactNode } from "react";
import { Sheet } from "./Sheet.tsx";

const KEYS = [
  ["j", "The next change"],
  ["k", "The previous change"],
  ["g Enter", "Go: deliver the commit on screen"],
  ["m Enter", "Merge the commit on screen"],
  ["n Enter", "No: stop the work"],
  ["u", "Undo an answer or a merge of several, within five seconds"],
  ["c", "Comment on the change, or ask about it"],
  ["l", "Go to the lines. The arrows move, and Enter comments"],
  ["x", "Select this change"],
  ["a", "Select all routine changes"],
  ["M", "Merge the selected changes"],
  ["?", "These keys"],
] as const;

export function Help({ onClose }: { onClose(): void }): ReactNode {
  return (
    <Sheet title="Keys" onClose={onClose}>
      <dl className="keys">
        {KEYS.map(([keys, meaning]) => (
          <div key={keys}>
            <dt>
              {keys.split(" ").map((key) => (
                <kbd key={key}>{key}</kbd>
              ))}
            </dt>
            <dd>{meaning}</dd>
          </div>
        ))}
      </dl>
    </Sheet>
  );
}
