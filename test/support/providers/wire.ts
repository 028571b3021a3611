// What all wires share. A wire is one provider's side of the protocol:
//   accept(call)         throws a Refusal, or gives the exchange
//   exchange.chat        the request as chat completions, which is what scripts read
//   exchange.bill(cache) its input tokens, by the provider's rules for the cache
//   exchange.opening(bill), .stream(reply), .whole(reply), .count()   what goes back
// Rules come from the page that each one names. Where a page gives no wording, the message is one that users report.
import { createHash } from "node:crypto";

export class Refusal extends Error {
  constructor(rule, message, { status = 400, body } = {}) {
    super(message);
    Object.assign(this, { rule, status, body });
  }
}

/** Equal for equal values, whatever the order of their keys. */
export function digest(value) {
  const sorted = (_, each) =>
    isObject(each) ? Object.fromEntries(Object.entries(each).sort(([a], [b]) => (a < b ? -1 : 1))) : each;
  return createHash("sha256").update(JSON.stringify(value, sorted)).digest("hex").slice(0, 32);
}

/** Opaque state that a client must hand back unchanged. It holds all that is checked, so it outlives the server. */
export function seal(issuer, facts) {
  return Buffer.from(JSON.stringify([facts, digest([issuer, facts])])).toString("base64");
}

/** Undefined if it was changed, or if another issuer sealed it. */
export function unseal(issuer, sealed) {
  const [facts] = [parsed(Buffer.from(String(sealed), "base64").toString())].flat();
  return facts && seal(issuer, facts) === sealed ? facts : undefined;
}

export function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

/** Text that was cut in the middle of an emoji has one. */
export const hasLoneSurrogate = (value) =>
  typeof value === "string" ? !value.isWellFormed() : Object.values(value ?? {}).some(hasLoneSurrogate);

export const firstRepeated = (values) => values.find((value, index) => values.indexOf(value) !== index);

export const newId = (prefix) => `${prefix}${crypto.randomUUID().replaceAll("-", "").slice(0, 24)}`;

/** Streams deliver text in pieces, which a client must join. */
export const piecesOf = (text) => text.match(/.{1,200}/gsu) ?? [];

export const dataEvent = (data) => `data: ${JSON.stringify(data)}\n\n`;
export const namedEvent = (data) => `event: ${data.type}\n${dataEvent(data)}`;

export const textPart = (text) => ({ type: "text", text });
export const imagePart = (url) => ({ type: "image_url", image_url: { url } });
export const chatCall = (id, name, args) => ({ id, type: "function", function: { name, arguments: args } });
export const chatTool = (name, description, parameters) => ({
  type: "function",
  function: { name, description, parameters },
});

/** Content that may be a string, as a list of parts. */
export const partsIn = (content) => (typeof content === "string" ? [textPart(content)] : (content ?? []));
export const textIn = (content) =>
  partsIn(content)
    .flatMap(({ text }) => text ?? [])
    .join("\n");

/** One turn as chat messages. Results come first, and their images go with the rest, as a result holds only text. */
export function chatTurn(role, { parts = [], calls = [], results = [] }) {
  const images = results.flatMap(({ content }) => partsIn(content).filter((part) => part.image_url));
  const all = [...images, ...parts];
  const content = all.some((part) => part.image_url) ? all : textIn(all);
  return [
    ...results.map(({ id, content }) => ({ role: "tool", tool_call_id: id, content: textIn(content) })),
    ...(all.length > 0 || role === "assistant"
      ? [{ role, content, ...(calls.length > 0 && { tool_calls: calls }) }]
      : []),
  ];
}
