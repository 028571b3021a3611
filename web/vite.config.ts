import { defineConfig } from "vite";

// Nothing is inlined as a data: URL, which the page's content security policy would refuse.
export default defineConfig({ root: import.meta.dirname, logLevel: "error", build: { assetsInlineLimit: 0 } });
