import { imageMeta } from "image-meta";
import { Refusal } from "../../core/errors.ts";
import { IMAGE_LIMITS } from "../../core/images.ts";
import { count } from "../../core/text.ts";

/** Returns its size in words. A provider would refuse the whole request for one that is too large. */
export function requireShowable(name: string, content: Uint8Array): string {
  const { width = 0, height = 0 } = measure(name, content);
  const size = `${width} × ${height} pixels`;
  if (content.length <= IMAGE_LIMITS.bytes && Math.max(width, height) <= IMAGE_LIMITS.pixels) return size;
  throw new Refusal(
    "too_large",
    `${name} has ${size} and ${count(content.length, "byte")}, and you can be shown 8,000 pixels a side and 3.7 MB. Read a smaller or cropped copy.`,
  );
}

function measure(name: string, content: Uint8Array): { width?: number; height?: number } {
  try {
    return imageMeta(content);
  } catch {
    throw new Refusal("invalid", `${name} starts like an image, but is damaged.`);
  }
}
