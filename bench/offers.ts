/** The work that the person has been told of, by a notice of its own or in a summary. */
export async function offeredWork(drover) {
  const notices = await drover.get("/notices?limit=1000");
  return new Set(
    notices.flatMap(({ kind, work, works }) => (kind === "decision" ? work : kind === "answer" ? (works ?? []) : [])),
  );
}
