import type { ReactNode } from "react";
import type { Status } from "../../api.ts";

export function WorksPage(_: { status: Status }): ReactNode {
  return <main id="main" className="page" />;
}
