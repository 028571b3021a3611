// The diff library and its grammars are loaded only by a page that shows a diff.

import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Problem } from "../Problem.tsx";
import type { ViewerProps } from "./Viewer.tsx";

/** React's own `lazy` would hold the diff back until 300 ms have passed. A page may call this early, to begin loading. */
export function useViewer(): UseQueryResult<(props: ViewerProps) => ReactNode> {
  return useQuery({
    queryKey: ["the diff viewer"],
    queryFn: async () => (await import("./Viewer.tsx")).Viewer,
    staleTime: "static",
    gcTime: Infinity,
  });
}

export function LazyViewer(props: ViewerProps): ReactNode {
  const { data: Viewer, error } = useViewer();
  return Viewer ? <Viewer {...props} /> : <Problem error={error} />;
}
