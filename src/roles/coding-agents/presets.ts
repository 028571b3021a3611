// How each known agent is started. All get the gateway for their provider, and have their telemetry and updates off.

import { lines } from "../../core/text.ts";
import type { Model, ModelName } from "../../model/lineup.ts";

/** How an agent reaches its model: by the gateway, with a key that is good for nothing else. */
export interface Access {
  url: string;
  key: string;
  model: ModelName & Pick<Model, "isBlind">;
  /** How long the model may be silent. */
  patienceMs?: number;
}

export interface Preset {
  command: string;
  /** The npm package that has the command, at the version that the tests run. */
  package: string;
  /** The provider whose API it speaks, if only one. The gateway does not translate. */
  speaks?: string;
  /** `temporary` is the one temporary folder in which its sandbox may write. */
  env(access: Access, temporary: string): Record<string, string>;
  /** By their paths in its home, for the settings that no variable reaches. */
  files?: Record<string, string>;
  /** The mode that its session is put into. */
  mode?: string;
}

const OPENCODE_PACKAGES: Record<string, string> = {
  anthropic: "@ai-sdk/anthropic",
  openai: "@ai-sdk/openai",
  google: "@ai-sdk/google",
};

const SEEING = { attachment: true, modalities: { input: ["text", "image"], output: ["text"] } };

const opencode: Preset = {
  command: "opencode acp",
  package: "opencode-ai@1.19.5",
  env: ({ url, key, model: { provider, name, isBlind }, patienceMs }) => ({
    ...Object.fromEntries(
      ["AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"].map((what) => [
        `OPENCODE_DISABLE_${what}`,
        "1",
      ]),
    ),
    OPENCODE_PURE: "1",
    OPENCODE_CONFIG_CONTENT: JSON.stringify({
      model: `drover/${name}`,
      share: "disabled",
      enabled_providers: ["drover"],
      provider: {
        drover: {
          npm: OPENCODE_PACKAGES[provider] ?? "@ai-sdk/openai-compatible",
          options: { baseURL: url, apiKey: key, headerTimeout: patienceMs, chunkTimeout: patienceMs },
          // It shows a model no image unless it is told to, and a server of one's own may refuse them.
          models: { [name]: OPENCODE_PACKAGES[provider] && !isBlind ? SEEING : {} },
        },
      },
    }),
  }),
};

const claudeCode: Preset = {
  command: "claude-agent-acp",
  package: "@agentclientprotocol/claude-agent-acp@0.117.1",
  speaks: "anthropic",
  env: ({ url, key, model }, temporary) => ({
    ANTHROPIC_BASE_URL: url,
    ANTHROPIC_API_KEY: key,
    ANTHROPIC_MODEL: model.name,
    // The gateway sends every request to the one model, so each must be written for that model.
    ...Object.fromEntries(["HAIKU", "SONNET", "OPUS"].map((size) => [`ANTHROPIC_DEFAULT_${size}_MODEL`, model.name])),
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: "1",
    // On macOS it takes /tmp, whatever TMPDIR says.
    CLAUDE_CODE_TMPDIR: temporary,
  }),
  // Otherwise it starts in the repository's mode, such as `plan`, or in `auto`, where a model judges each command.
  mode: "acceptEdits",
};

const codex: Preset = {
  command: "codex-acp",
  package: "@agentclientprotocol/codex-acp@2.14.1",
  speaks: "openai",
  env: ({ url, key, model }) => ({
    OPENAI_API_KEY: key,
    DEFAULT_AUTH_REQUEST: JSON.stringify({ methodId: "api-key" }),
    // Its own sandbox cannot start inside Drover's.
    INITIAL_AGENT_MODE: "agent-full-access",
    MODEL_PROVIDER: "drover",
    CODEX_CONFIG: JSON.stringify({
      model: model.name,
      model_providers: { drover: { name: "Drover", base_url: url, env_key: "OPENAI_API_KEY", wire_api: "responses" } },
    }),
  }),
  // CODEX_CONFIG holds only for a session, and these act before there is one.
  files: {
    ".codex/config.toml": lines(
      "check_for_update_on_startup = false",
      "analytics.enabled = false",
      "feedback.enabled = false",
      'otel.metrics_exporter = "none"',
      "features.apps = false",
      "features.plugins = false",
    ),
  },
};

const gemini: Preset = {
  command: "gemini --acp",
  package: "@google/gemini-cli@0.72.0",
  speaks: "google",
  env: ({ url, key, model }) => ({
    GOOGLE_GEMINI_BASE_URL: url,
    GEMINI_API_KEY: key,
    GEMINI_MODEL: model.name,
    GEMINI_CLI_TRUST_WORKSPACE: "true",
    GEMINI_TELEMETRY_ENABLED: "false",
    // It would start a second Node, only to give that more memory.
    GEMINI_CLI_NO_RELAUNCH: "true",
  }),
  files: {
    ".gemini/settings.json": JSON.stringify({
      privacy: { usageStatisticsEnabled: false },
      general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
    }),
  },
};

export const PRESETS: Record<string, Preset> = { opencode, "claude-code": claudeCode, codex, gemini };

export function presetOf(name: string): Preset | undefined {
  return Object.hasOwn(PRESETS, name) ? PRESETS[name] : undefined;
}
