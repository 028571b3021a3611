import type { ReactNode } from "react";
import { LazyViewer } from "../../components/diff/lazy.tsx";

export function Diff({ id, commit }: { id: string; commit: string }): ReactNode {
  return <LazyViewer key={commit} id={id} commit={commit} />;
}
