// Splits the one row of a work item into its phase, its change, its revisions and what each feature keeps.

import { UNSAMPLING } from "./sampling.ts";

const ROW = "seq serial primary key, at timestamptz not null default now()";

/** The same commit of one work item is the same revision, wherever the old row names it. */
const revisionId = (commit: string): string => `'rev_' || left(md5(work.id || ' ' || (${commit})), 20)`;
const refTo = (commit: string): string =>
  `case when ${commit} is not null then jsonb_build_object('id', ${revisionId(commit)}, 'commit', ${commit}) end`;
const SUBMITTED = "submission ->> 'commit'";

const revisionsFrom = (column: string, condition: string): string => `
  insert into revisions (id, work, base, "commit", files, stat, diff, checks, gate)
  select ${revisionId(`${column} ->> 'commit'`)}, id, base ->> 'commit', ${column} ->> 'commit', ${column} -> 'files',
    ${column} ->> 'stat', ${column} ->> 'diff', ${column} -> 'checks',
    case when ${column} -> 'guarded' is not null then json_build_object('name', 'amendment', 'details', ${column} -> 'guarded') end
  from work where ${column} is not null and ${condition} order by seq`;

/** The old row does not say what its go was given on. It names the current revision only where that is certain. */
const GO_WAS_ON_SUBMITTED = `approved_commit = ${SUBMITTED} or exists (select from approvals
  where approvals.work = work.id and how in ('unedited', 'edited') and not exists (select from jobs
    where jobs.work = work.id and task ->> 'kind' = 'submit' and ok and jobs.ended_at > approvals.at))`;

const CHANGES = [
  `create table revisions (${ROW}, id text not null unique, work text not null references work (id), base text,
    "commit" text not null, files json not null, stat text not null, diff text not null, checks json not null, gate json)`,
  "create index on revisions (work)",
  revisionsFrom("delivered_submission", `delivered_submission ->> 'commit' is distinct from ${SUBMITTED}`),
  revisionsFrom("submission", "true"),

  `create table changes (work text primary key references work (id), status jsonb not null, approvals jsonb not null,
    delivered jsonb, holds jsonb, description json, stakes json, checkout text, pull json, troubles jsonb not null,
    touched jsonb not null, neighbours jsonb not null)`,
  "create index on changes (work) where pull ->> 'state' in ('open', 'closed')",
  "create index on changes (work) where holds is not null",
  `insert into changes select id,
    case
      when intent = 'execute' and pull ->> 'state' = 'merged' then jsonb_build_object('name', 'merged', 'revision', ${refTo(SUBMITTED)})
      when intent = 'execute' and pull ->> 'state' = 'closed' and ended_at is not null
        then jsonb_build_object('name', 'dropped', 'revision', ${refTo(SUBMITTED)})
      when submission is null then '{"name": "draft"}'
      else jsonb_build_object('revision', ${refTo(SUBMITTED)}, 'name', case
        when delivered ->> 'commit' = ${SUBMITTED} then 'delivered'
        when exists (select from jobs where jobs.work = work.id and jobs.state <> 'ended' and task ->> 'kind' = 'deliver') then 'approved'
        else 'checked' end)
    end,
    jsonb_strip_nulls(jsonb_build_object(
      'task', case when go then coalesce(case when ${GO_WAS_ON_SUBMITTED} then ${refTo(SUBMITTED)} end, '"in advance"') end,
      'commit', ${refTo("approved_commit")},
      'gate', ${refTo("ratified_commit")})),
    delivered || jsonb_build_object('revision', ${revisionId("delivered_submission ->> 'commit'")}),
    held_for, description, stakes, checkout, pull, troubles, changed, overlaps_with
  from work`,
];

const FEATURES = [
  "create table guesses (work text primary key references work (id), guess json not null)",
  `insert into guesses select id, (guess::jsonb - 'deed' || jsonb_build_object('action', case
      when json_typeof(guess -> 'deed') = 'object'
      then (guess -> 'deed')::jsonb - 'deed' || jsonb_build_object('action', guess -> 'deed' -> 'deed') end))::json
    from work where guess is not null`,

  "create table pipelines (work text primary key references work (id), state json not null)",
  `insert into pipelines select id,
      (pipeline::jsonb - '{isSoiled, amends, offersPerDay}'::text[] || jsonb_build_object('isDirty', pipeline -> 'isSoiled'))::json
    from work where pipeline ->> 'name' <> 'lesson'`,
  "update agents set specialist = 'teacher' where id in (select worker from work where pipeline ->> 'name' = 'lesson')",
  `update jobs set task = json_build_object('kind', 'hash-files', 'note', task -> 'course',
      'paths', jsonb_path_query_array(task::jsonb, '$.course.questions[*].cites[*]'))
    where task ->> 'kind' = 'cite'`,

  "create table work_records (work text primary key references work (id), records json not null, amends json)",
  "insert into work_records select id, records, pipeline -> 'amends' from work where base is not null",
  "alter table approvals rename to go_log",
];

const DECISIONS = [
  `alter table decisions add is_question boolean not null default false, add is_optional boolean not null default false,
    add tainted boolean not null default false`,
  `update decisions set is_question = subject ->> 'kind' = 'question', tainted = subject ->> 'kind' = 'deed',
    is_optional = (subject ->> 'kind' = 'rule' and subject ->> 'scope' is not null) or exists (select from work
      where work.id = decisions.work and guess is not null and guess ->> 'outcome' is distinct from 'taken')`,

  "alter table rules add kind text, add details jsonb, alter repo drop not null",
  `update rules set repo = nullif(repo, ''),
    kind = case when tool is not null then 'tool' when host is not null then 'host' when room is not null then 'proven-fix' else 'go' end,
    details = jsonb_strip_nulls(jsonb_build_object('tool', tool, 'host', host, 'room', room, 'scope', scope))`,
  "alter table rules alter kind set not null, alter details set not null, drop tool, drop host, drop room, drop scope",

  "alter table mail add is_typed boolean",
  "update mail set is_typed = true where kind = 'correction' and text like 'The person %'",
];

const PHASES = [
  "alter table work add phase jsonb, add kind text, add category text, add standing text",
  `update work set
    phase = case
      when state = 'running' then jsonb_build_object('name', case when result is not null then 'delivering' when prepared then 'working' else 'preparing' end)
      when state = 'stopped' then jsonb_build_object('name', state, 'afterEvent', coalesce(stopped_after, 0), 'resumesAs', resumes_as)
      when waiting_on = 'host' then jsonb_build_object('name', state, 'on', waiting_on, 'resumesInPlace', prepared)
      when waiting_on = 'pause' then jsonb_build_object('name', state, 'on', waiting_on, 'endsOnCorrection',
        exists (select from decisions where decisions.work = work.id and decisions.state = 'open' and subject ->> 'kind' = 'stuck'))
      else jsonb_strip_nulls(jsonb_build_object('name', state, 'on', waiting_on))
    end,
    kind = case
      when guess ->> 'outcome' = 'taken' then 'taken-guess' when guess is not null then 'guess'
      when pipeline ->> 'name' = 'lesson' then 'lesson' when pipeline is not null then 'pipeline' else 'task'
    end,
    category = coalesce(pipeline ->> 'name', 'quick'),
    standing = case
      when guess is null or guess ->> 'outcome' = 'taken' then 'requested'
      when guess ->> 'surfacedAt' is null then 'hidden' else 'offered'
    end`,
  `alter table work alter phase set not null, alter kind set not null, alter category set not null, alter standing set not null,
    drop stopped_after, drop resumes_as, drop prepared, drop go, drop approved_commit, drop ratified_commit, drop description,
    drop submission, drop delivered, drop delivered_submission, drop checkout, drop pull, drop troubles, drop stakes, drop changed,
    drop overlaps_with, drop held_for, drop guess, drop pipeline, drop records`,
  "alter table work rename lessons to tips",
  // A dropped column's values stay on disk until their row is written again, and forgetting would miss them.
  "update work set seq = seq",
];

/** Gives fields to the results that match. The text is searched first, which spares parsing all transcripts. */
const markResults = (opening: string, condition: string, fields: string): string => `
  update entries set body = (body::jsonb || jsonb_build_object(${fields}))::json
  where strpos(body::text, '"text":"${opening}') > 0 and body ->> 'kind' = 'result'
    and starts_with(body ->> 'text', '${opening}') and ${condition}`;
const BY_CODING_AGENT = "body ->> 'tool' = 'coding_agent' and body ->> 'ok' = 'true'";

/** A result that its Worker has yet to act on becomes a report as it is, so it loses its opening. */
const markTurnEnded = (opening: string, found: string): string =>
  markResults(
    opening,
    BY_CODING_AGENT,
    `'found', '${found}', 'text', case
      when exists (select from entries later where later.agent = entries.agent and later.seq > entries.seq and later.body ->> 'kind' = 'answer')
      then body ->> 'text'
      else coalesce(nullif(btrim(substr(body ->> 'text', ${opening.length + 1}), E' \\n'), ''), 'It said nothing.') end`,
  );

/** What code used to read from the first words of a call's result. */
const RESULTS = [
  markResults("Skipped, not run", "body ->> 'ok' = 'false'", "'isSkipped', true"),
  markResults("It goes on, having called edit", BY_CODING_AGENT, "'found', 'agent-edited'"),
  markTurnEnded("It has ended its turn, and says:", "turn-ended"),
  markTurnEnded("It has ended its turn with nothing changed, and says:", "turn-ended-unchanged"),
];

export const statements = [...CHANGES, ...FEATURES, ...DECISIONS, ...PHASES, ...RESULTS, UNSAMPLING];
