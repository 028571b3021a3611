// Slack's markup, both ways. Only what stands between < and > can ping, so escaping those makes any text harmless.
import { type Dialect, renderMarkdown } from "../common/render.ts";

const ZERO_WIDTH_SPACE = "\u200b";
const TAG = /<([^<>|]+)(?:\|([^<>]*))?>/g;

export function escaped(raw: string): string {
  return raw.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

/** A style ends with its line. */
const around = (mark: string) => (inner: string) => inner.replace(/^.+$/gm, (line) => mark + line + mark);

const MRKDWN: Dialect = {
  text: escaped,
  // Slack has no way to escape a backtick.
  code: (raw) => (raw.includes("`") ? escaped(raw) : around("`")(escaped(raw))),
  codeBlock: (raw) => `\`\`\`\n${escaped(raw).replace(/``(?=`)/g, `\`\`${ZERO_WIDTH_SPACE}`)}\n\`\`\``,
  link: (url, label) => `<${escaped(url.replace(/[|\s]/g, encodeURIComponent))}|${label.replaceAll("\n", " ")}>`,
  bold: around("*"),
  italic: around("_"),
  struck: around("~"),
  quote: (inner) => inner.replace(/^/gm, "> "),
};

export function toMrkdwn(markdown: string): string {
  return renderMarkdown(markdown, MRKDWN);
}

export function mentionedUsers(mrkdwn: string): string[] {
  return [...mrkdwn.matchAll(TAG)].flatMap(([, target]) => (target?.startsWith("@") ? [target.slice(1)] : []));
}

/** Text with names and Markdown links in place of Slack's tags. */
export function fromMrkdwn(mrkdwn: string, names: Map<string, string>): string {
  return mrkdwn
    .replace(TAG, (_, target: string, label?: string) => {
      const id = target.slice(1);
      if (target.startsWith("@")) return `@${names.get(id) ?? label ?? id}`;
      if (target.startsWith("#")) return `#${label || id}`;
      if (target.startsWith("!")) return /^(here|channel|everyone)$/.test(id) ? `@${id}` : (label ?? `@${id}`);
      if (!label) return target;
      // Slack makes a link of whatever looks like a host, such as "setup.py".
      return target.replace(/^(https?:\/\/|mailto:|tel:)/, "") === label || target === label
        ? label
        : `[${label}](${target})`;
    })
    .replaceAll("&lt;", "<")
    .replaceAll("&gt;", ">")
    .replaceAll("&amp;", "&");
}
