// The images that models take.

/** Providers take 5 MB as base64, and Anthropic no side over 8,000 pixels. */
export const IMAGE_LIMITS = { bytes: 3_700_000, pixels: 8000 };

const SIGNATURES = {
  "image/png": /^89504e47/,
  "image/jpeg": /^ffd8ff/,
  "image/gif": /^47494638/,
  "image/webp": /^52494646.{8}57454250/,
};

/** By its content, whatever its name says. Its first 12 bytes are enough. */
export function imageTypeOf(content: Uint8Array): string | undefined {
  const start = Buffer.from(content.subarray(0, 12)).toString("hex");
  return Object.entries(SIGNATURES).find(([, signature]) => signature.test(start))?.[0];
}
