// The chats and forges, with their variables, which each follow DROVER_ and the platform's name.

export const PLATFORMS = {
  github: { needed: ["TOKEN"], optional: ["APP_ID", "APP_KEY", "WEBHOOK_SECRET"] },
  gitea: { needed: ["TOKEN"], optional: ["WEBHOOK_SECRET"] },
  slack: { needed: ["BOT_TOKEN", "APP_TOKEN"], optional: [] },
  telegram: { needed: ["TOKEN"], optional: [] },
  discord: { needed: ["TOKEN"], optional: [] },
  feishu: { needed: ["APP_ID", "APP_SECRET"], optional: [] },
};

export const PLATFORM_NAMES = Object.keys(PLATFORMS) as (keyof typeof PLATFORMS)[];
