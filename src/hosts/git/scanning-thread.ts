import { answerWith } from "../../core/threads.ts";
import { scanPatches } from "./scanning.ts";

await answerWith(scanPatches);
