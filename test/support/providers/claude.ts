// How Claude reads a Messages request: which thinking it keeps, and what it finds in the cache.
// Pages are under platform.claude.com/docs/en/build-with-claude.
import { BINDING_BETA, blocksOf, capabilitiesOf, checkRequest, isThinking } from "./anthropic-rules.ts";
import { prefixesOf } from "./cache.ts";
import { digest, partsIn, Refusal, seal, unseal } from "./wire.ts";

/** preserved-thinking/prefix-checks */
const BINDS_THINKING = /(fable|mythos)-5-[12]|(opus|sonnet|haiku)-5-5/;

/** Throws a Refusal, or gives what an answer to this request needs. */
export function readRequest(body, { betas = [], isCount = false } = {}) {
  checkRequest(body, { betas, isCount });
  const { kept, dropped, binding } = checkThinking(body, betas);
  const positions = positionsOf(body, kept);
  const inputTokens = positions.at(-1).tokens;
  const mode = body.thinking?.type ?? (capabilitiesOf(body.model).reasoning.canDisable ? "disabled" : "adaptive");
  return {
    inputTokens,
    dropped,
    bill: (cache) => ({
      inputTokens,
      droppedBlocks: dropped.length,
      ...cache.billAtMarks(positions, { minimum: minimumOf(body.model), reach: 20 }),
    }),
    /** thinking/reference/configuration: the newer models leave out the text unless asked, and send the signature alone. */
    think(reasoning) {
      if (mode === "disabled") return undefined;
      const display = body.thinking?.display ?? (mode === "adaptive" ? "omitted" : "summarized");
      const thinking = reasoning ?? (display === "omitted" ? "" : "I consider the next step.");
      return { type: "thinking", thinking, signature: seal("anthropic", { ...binding, text: digest(thinking) }) };
    },
  };
}

const unmarked = ({ cache_control: _, ...block }) =>
  Array.isArray(block.content) ? { ...block, content: block.content.map(unmarked) } : block;

/** Claude Code puts a changing line for billing first, which is no part of the prompt. */
const systemOf = (body) => partsIn(body.system).filter(({ text }) => !text.startsWith("x-anthropic-billing-header"));
const toolsOf = (body) => (body.tools ?? []).filter((tool) => !tool.defer_loading);

/**
 * preserved-thinking: a block is bound to the model, the system prompt, the set of tools, all content before it, and the
 * thinking block before it. Thinking may be left out at the start or the end, but not in the middle.
 */
function checkThinking(body, betas) {
  const { model } = body;
  const tools = toolsOf(body).map((tool) => digest(unmarked(tool)));
  let prefix = digest([systemOf(body).map(unmarked), tools.sort()]);
  let previous = null;
  const kept = [];
  const dropped = [];
  for (const entry of blocksOf(body.messages)) {
    const { role, block, path } = entry;
    if (!isThinking(block)) {
      prefix = digest([prefix, role, unmarked(block)]);
      kept.push(entry);
      continue;
    }
    const invalid = `${path}: Invalid \`signature\` in \`thinking\` block`;
    const signed = unseal("anthropic", block.signature ?? block.data);
    if (signed?.text !== digest(block.thinking ?? "")) throw new Refusal("signature", invalid);
    const isBound = signed.prefix === prefix && (previous === null || signed.previous === previous);
    // Some models read each other's thinking. Here none does.
    if (signed.model !== model) dropped.push({ type: "thinking_dropped", path, reason: "model_binding_mismatch" });
    else if (isBound || !BINDS_THINKING.test(model)) {
      previous = digest(block.signature);
      kept.push(entry);
    } else if (body.thinking?.block_binding?.prefix_mismatch_behavior === "drop_block")
      dropped.push({ type: "thinking_dropped", path, reason: "prefix_binding_mismatch" });
    else {
      const remedy = 'Remove the block, or set `thinking.block_binding.prefix_mismatch_behavior` to "drop_block".';
      const header = ` That setting requires the \`${BINDING_BETA}\` value in the \`anthropic-beta\` header.`;
      throw new Refusal(
        "thinking-binding",
        `${invalid}. The block is bound to a different conversation. ${remedy}${betas.includes(BINDING_BETA) ? "" : header}`,
      );
    }
  }
  return { kept, dropped, binding: { model, prefix, previous } };
}

/**
 * prompt-caching: the order is tools, system, messages. A run of calls or of results is one position. The messages are
 * lost with a change of tool choice, thinking or effort, and when the first image comes or the last one goes.
 */
function positionsOf(body, kept) {
  const head = [...toolsOf(body), ...systemOf(body)];
  const messages = kept.map(({ role, block }) => ({ role, ...block }));
  const hasImages = messages
    .flatMap((block) => [block, ...partsIn(block.content)])
    .some(({ type }) => type === "image");
  const { type, budget_tokens } = body.thinking ?? {};
  const settings = digest([body.tool_choice, type, budget_tokens, body.output_config?.effort, hasImages]);
  const blocks = [...head, ...messages];
  return prefixesOf(body.model, blocks.map(unmarked)).flatMap(({ hash, tokens }, index) => {
    const [block, next] = blocks.slice(index, index + 2);
    const mark = block.cache_control ?? (next ? undefined : body.cache_control);
    if (!mark && block.type?.startsWith("tool_") && next?.type === block.type) return [];
    return {
      hash: index < head.length ? hash : hash + settings,
      tokens,
      minutes: mark && (mark.ttl === "1h" ? 60 : 5),
    };
  });
}

/** prompt-caching, "Cache limitations" */
function minimumOf(model) {
  if (/haiku-4-5|opus-4-[56]/.test(model)) return 4096;
  if (/opus-4-7/.test(model)) return 2048;
  return /fable|mythos|opus-5|-5-5/.test(model) ? 512 : 1024;
}
