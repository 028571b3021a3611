import type { ReactNode } from "react";
import { Link } from "wouter";
import { useApi, type WorkView } from "../../api.ts";
import { Problem } from "../../components/Problem.tsx";
import { costAgainst, listed } from "../../format.ts";
import { layOut } from "./layout.ts";
import { costOf, Standing } from "./Standing.tsx";
import "./works.css";

/** In pixels. */
const NODE = { width: 232, height: 56 };
const GAP = { across: 48, down: 16 };

type Point = { left: number; top: number };

export function PlanGraph({ plan }: { plan: WorkView }): ReactNode {
  const { data, error } = useApi("GET /plans/:id", { params: { id: plan.id } });
  if (!data) return <Problem error={error} />;
  const { tasks, limit } = data;
  const cells = layOut(tasks);
  const cornerOf = (id: string): Point => {
    const { column = 0, row = 0 } = cells.get(id) ?? {};
    return { left: column * (NODE.width + GAP.across), top: row * (NODE.height + GAP.down) };
  };
  const corners = tasks.map(({ id }) => cornerOf(id));
  const size = {
    width: Math.max(...corners.map(({ left }) => left)) + NODE.width,
    height: Math.max(...corners.map(({ top }) => top)) + NODE.height,
  };
  const wanted = tasks.filter(({ isDropped }) => !isDropped);
  const merged = wanted.filter(({ merge }) => merge === "merged");
  const numbersOf = (ids: string[]): string =>
    listed(tasks.filter(({ id }) => ids.includes(id)).map(({ number }) => `#${number}`));
  return (
    <figure className="plan-graph" aria-label={`The tasks of #${plan.number}`}>
      <figcaption className="actions quiet">
        <meter aria-label="Share of its tasks that are merged" value={merged.length} max={wanted.length || 1} />
        <span>
          {merged.length} of {wanted.length} merged
        </span>
        <span className="aside">Spent {costAgainst(plan.spent, limit)}</span>
      </figcaption>
      <div className="scroller">
        <div className="canvas" style={size}>
          <svg {...size} aria-hidden="true">
            {tasks.flatMap(({ id, needs }) =>
              needs.map((needed) => <path key={`${needed} ${id}`} d={edge(cornerOf(needed), cornerOf(id))} />),
            )}
          </svg>
          {tasks.map((task) => (
            <Link key={task.id} href={`/work/${task.id}`} title={task.title} style={{ ...NODE, ...cornerOf(task.id) }}>
              <span className="title">
                <span className="number">#{task.number}</span> {task.title}
              </span>
              <Standing work={task} />
              <span className="quiet">{costOf(task.spent)}</span>
              {task.needs.length > 0 && <span className="spoken">It needs {numbersOf(task.needs)}.</span>}
            </Link>
          ))}
        </div>
      </div>
    </figure>
  );
}

/** One that passes a column runs between its rows, so that it seems to touch no task there. */
function edge(from: Point, to: Point): string {
  const [x1, y1] = [from.left + NODE.width, from.top + NODE.height / 2];
  const [x2, y2] = [to.left, to.top + NODE.height / 2];
  const bend = (x: number, fromY: number, toY: number): string =>
    `C ${x + GAP.across / 2} ${fromY} ${x + GAP.across / 2} ${toY} ${x + GAP.across} ${toY}`;
  const between = to.top + NODE.height + GAP.down / 2;
  const way =
    x2 - x1 > GAP.across
      ? `${bend(x1, y1, between)} H ${x2 - GAP.across} ${bend(x2 - GAP.across, between, y2)}`
      : bend(x1, y1, y2);
  return `M ${x1} ${y1} ${way} m -5 -4 l 5 4 l -5 4`;
}
