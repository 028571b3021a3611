// Where a plan's tasks stand in its graph. Pure.

interface Task {
  id: string;
  needs: string[];
}

export interface Cell {
  column: number;
  row: number;
}

/** Each task stands to the right of all that it needs, and as nearly level with the first of them as there is room. */
export function layOut(tasks: Task[]): Map<string, Cell> {
  const needsOf = new Map(tasks.map(({ id, needs }) => [id, needs]));
  const cells = new Map<string, Cell>();
  const taken = new Set<string>();
  const place = (id: string): Cell => {
    const known = cells.get(id);
    if (known) return known;
    const needed = (needsOf.get(id) ?? []).map(place);
    const column = Math.max(-1, ...needed.map((cell) => cell.column)) + 1;
    let row = needed.length > 0 ? Math.min(...needed.map((cell) => cell.row)) : 0;
    while (taken.has(`${column} ${row}`)) row++;
    taken.add(`${column} ${row}`);
    cells.set(id, { column, row });
    return { column, row };
  };
  for (const { id } of tasks) place(id);
  return cells;
}
