// All that the API shows of a Drover that stands still, by person and path.

export const PEOPLE = ["lead", "dev", "ops"];
const LISTS = ["work", "decisions", "notices", "conversation", "events"].map((name) => `/${name}?limit=1000`);
const PAGES = [
  "/memories",
  "/timers",
  "/rules",
  "/topics",
  "/guesses",
  "/people",
  "/repos",
  "/search?q=brief&limit=1000",
];
const OWNERS_PAGES = ["/skills", "/audit?limit=1000", "/watchdog"];

export async function viewsOf(world) {
  const views = {};
  const look = async (person, path) => {
    const view = await world.as(person, "GET", path).catch(({ status, message }) => status ?? message);
    views[`${person} ${path}`] = view;
    return view;
  };
  const seen = new Set();
  for (const person of PEOPLE) {
    for (const path of [...LISTS, ...PAGES, ...(person === "lead" ? OWNERS_PAGES : [])]) await look(person, path);
    for (const { id } of views[`${person} /work?limit=1000`]) {
      if (seen.has(id)) continue;
      seen.add(id);
      const paths = [`/work/${id}`, `/work/${id}/diff`, `/work/${id}/transcript`, `/objects/${id}`];
      await Promise.all(paths.map((path) => look(person, path)));
    }
    await Promise.all(views[`${person} /decisions?limit=1000`].map(({ id }) => look(person, `/objects/${id}`)));
  }
  return views;
}

/**
 * The views without what changes at any start: the work in `running` books its broken-off model call, and hears of its
 * broken-off command. With `hasMoved`, also without what changes at any restore: work goes to a new node, and is prepared there.
 * Nor with the work that has `movedOn`. Only `fields` are kept, since the API may gain others.
 */
export function lasting(views, { fields, running, hasMoved, movedOn }) {
  const hasMovedOn = (view) =>
    [
      view?.id,
      view?.work,
      view?.works?.[0],
      view?.notice?.work,
      view?.notice?.works?.[0],
      view?.kind === "decision" && view.links?.[0],
    ].some((id) => movedOn.includes(id));
  const isChanging = (path) =>
    movedOn.some((id) => path.includes(id)) ||
    hasMovedOn(views[path]) ||
    running.some((id) => path.endsWith(`${id}/transcript`) || (hasMoved && path.endsWith(`/objects/${id}`)));
  const steady = (key, value) => {
    if (!fields.has(key)) return undefined;
    // Each start looks again whether an offered fix is still needed.
    if (value?.entries && value.running) return { ...value, running: undefined };
    if (Array.isArray(value)) return value.filter((each) => !hasMovedOn(each) && !isFromLooking(each));
    if (hasMoved && value?.kind === "work" && running.includes(value.id)) return { ...value, text: undefined };
    // The release names no commit on a decision, offers no merge, and offers "always" to those who may not say it.
    if (value?.options)
      return {
        ...value,
        commit: undefined,
        options: value.options.filter((option) => !["merge", "always"].includes(option)),
      };
    // The release has this field elsewhere, but not on an event.
    if (value?.trust && value.verdict) return { ...value, person: undefined };
    if (value?.policy) return { ...value, spent: undefined };
    if (!value?.spent) return value;
    const moving = hasMoved && {
      state: undefined,
      waitingOn: undefined,
      isPreparing: undefined,
      setupSince: undefined,
    };
    return {
      ...value,
      ...(hasMoved && { host: undefined }),
      ...(running.includes(value.id) && { spent: undefined, ...moving }),
    };
  };
  return JSON.parse(
    JSON.stringify(Object.fromEntries(Object.entries(views).filter(([path]) => !isChanging(path))), steady),
  );
}

/** The test's own signing in, and the forge's failed checks, which the release stopped reading after the first. */
const isFromLooking = (item) =>
  item?.text?.startsWith("A sign-in link was made") || item?.reason === "its Worker knows of it";

/** The items of everybody's list at this path. */
export function listed(views, name) {
  return PEOPLE.flatMap((person) => views[`${person} /${name}?limit=1000`]);
}

export function fieldsIn(views) {
  const fields = new Set();
  JSON.stringify(views, (key, value) => fields.add(key) && value);
  return fields;
}
