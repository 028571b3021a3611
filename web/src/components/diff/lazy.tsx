// The diff library and its grammars are loaded only by a page that shows a diff.

import { lazy, type ReactNode, Suspense } from "react";
import type { ViewerProps } from "./Viewer.tsx";

const Viewer = lazy(async () => ({ default: (await import("./Viewer.tsx")).Viewer }));

export function LazyViewer(props: ViewerProps): ReactNode {
  return (
    <Suspense>
      <Viewer {...props} />
    </Suspense>
  );
}
