// The first format. Like every migration that has been released, it is never changed.

import { SEARCH_SCHEMA } from "./0001-search.ts";
import { UNSAMPLING } from "./sampling.ts";

const ROW = "seq serial primary key, at timestamptz not null default now()";

// Model messages are `json`, not `jsonb`, which reorders keys and so would break providers' prompt caches.
const SCHEMA = `
  create sequence positions as integer;
  create table counters (name text primary key, last integer not null);

  create table events (${ROW}, id text not null unique, key text, kind text not null, address jsonb not null,
    part_of text, subject text, room_name text, thread text not null, post text, url text, sender jsonb not null, sender_name text not null,
    audience text not null, tainted boolean not null, text text not null, go boolean not null, is_relayed boolean,
    verdict text not null, reason text not null, is_shadow boolean not null, intent text, tries integer not null default 0,
    is_pressing boolean not null default false, due_at timestamptz not null default now(), position integer not null default nextval('positions'));
  create index on events (thread, at, seq);
  create index on events (post);
  create index on events (key) where kind = 'recurring-timer';
  create index on events (part_of) where part_of is not null;
  create index on events ((address ->> 'channel'), coalesce(address ->> 'room', ''), seq);
  create index on events (tainted, seq) where verdict = 'pending';
  create index on events (audience, position);
  create unique index on events (key, (address ->> 'channel'), coalesce(address ->> 'room', ''));

  create table identities (channel text, account text, name text not null, person text not null, primary key (channel, account));
  create table pairings (digest text primary key, person text not null, expires timestamptz not null);
  create table cursors (channel text, name text, value text not null, primary key (channel, name));

  create table attachments (${ROW}, id text not null unique, name text not null, bytes integer not null,
    content bytea not null, audience text not null, event text);
  create index on attachments (event);

  create table timers (${ROW}, id text not null unique, origin jsonb not null, text text not null, cron text,
    zone text not null, due_at timestamptz not null, go boolean not null);

  create table deeds (${ROW}, id text not null unique, deed jsonb not null, what text not null, origin jsonb not null,
    work text, is_quiet boolean not null, has_begun boolean not null);

  create table meetings (id text primary key, person text not null, uid text not null, meeting jsonb not null,
    "when" text not null, is_theirs boolean not null, account text, href text, version text, also_in jsonb,
    is_vouched boolean not null, is_gone boolean not null, stale_at timestamptz, unique (person, uid));
  create index on meetings (account, href);
  create index on meetings (stale_at);
  create table occurrences (meeting text not null references meetings (id), person text not null,
    start timestamptz not null, "end" timestamptz not null, date text, summary text not null,
    is_busy boolean not null, remind_at timestamptz);
  create index on occurrences (meeting);
  create index on occurrences (person, "end");
  create index on occurrences (remind_at);

  create table sessions (digest text primary key, kind text not null, person text not null, expires timestamptz not null);

  create table repos (${ROW}, path text not null unique, name text not null, url text, declared json not null,
    learned json not null, is_declared boolean not null, is_added boolean not null, surveyed boolean not null,
    added_by jsonb, forge jsonb, host text, is_public boolean not null);

  create table work (${ROW}, id text not null unique, number integer not null unique, title text not null,
    brief text not null, intent text not null, repo jsonb, host text not null, worker text not null,
    cause text not null, origin jsonb not null, audience text not null, tainted boolean not null,
    state text not null, waiting_on text, stopped_after integer, base jsonb, prepared boolean not null, allowed_hosts jsonb not null,
    question text, go boolean not null, approved_commit text, description json,
    submission json, result text, delivered jsonb, start jsonb not null, urgent boolean not null,
    resting_since timestamptz, checkout text, resumes_as text, ended_at timestamptz, delivered_submission json,
    is_public boolean not null, shared_with text, heard_at jsonb, lead text not null, pull json, round jsonb, troubles jsonb not null, lessons jsonb not null, repairs integer not null,
    guess json, pipeline json, "after" text, records json not null, stakes json, ratified_commit text, changed jsonb not null,
    overlaps_with jsonb not null, held_for jsonb);
  create index on work (at) where guess is not null;
  create index on work (lead);
  create index on work ((origin ->> 'event'));
  create index on work (seq) where pull ->> 'state' in ('open', 'closed');
  create table subscriptions (thread text, work text references work (id), primary key (thread, work));
  create index on work (ended_at);
  create index on work (state);
  create index on work (cause);
  create index on work (host, state);
  create index on work (resting_since);

  create table downloads (work text references work (id), path text, content bytea not null, primary key (work, path));

  create table reports (${ROW}, id text not null unique, work text not null references work (id),
    kind text not null, text text not null, facts text, options jsonb not null);
  create index on reports (work);

  create table decisions (${ROW}, id text not null unique, number integer not null, code text not null, subject jsonb not null,
    person text not null, audience text not null, work text references work (id), text text not null,
    options jsonb not null, state text not null, answer text, answered_in text, closed_at timestamptz,
    asked_at timestamptz, chased integer not null, outdated_up_to integer not null);
  create index on decisions (seq) where state = 'open';
  create index on decisions (work);

  create table rules (${ROW}, id text not null unique, repo text not null, host text, room text, scope jsonb, tool text,
    decision text not null references decisions (id));

  create table notices (${ROW}, id text not null unique, kind text not null, text text not null, details text,
    address jsonb not null, audience text not null, reply_to text, work text references work (id),
    decision text references decisions (id), state text not null, person text, tainted boolean not null,
    receipt_for jsonb, position integer not null default nextval('positions'));
  create index on notices (position);
  create index on notices (seq) where state <> 'sent';
  create index on notices (work);
  create index on notices (reply_to);
  create index on notices ((address ->> 'thread'));
  create index on notices ((address ->> 'channel'), coalesce(address ->> 'room', ''), coalesce(address ->> 'thread', ''), position);
  create table posts (channel text, room text, post text, notice text references notices (id),
    primary key (channel, room, post, notice));
  create index on posts (notice);

  create table agents (${ROW}, id text not null unique, role text not null, specialist text, work text references work (id),
    job text, depth integer not null, audience text not null, epoch integer not null, calls json not null,
    awaiting text, due boolean not null, steps integer not null, warned boolean not null, person text,
    clean_up_to integer);
  create index on agents (work);

  create table mail (${ROW}, agent text not null references agents (id), audience text not null,
    kind text not null, source text, about jsonb not null, text text not null, urgency text not null, state text not null, person text);
  create index on mail (agent, state);
  create index on mail (source);

  create table entries (${ROW}, id text not null unique, agent text not null references agents (id),
    audience text not null, checkpoint boolean not null, shows jsonb, body json not null);
  create index on entries using gin (shows) where shows is not null;
  create index on entries (agent, seq);
  create index on entries (agent, audience, seq) where checkpoint;

  create index on entries (audience, seq) where agent = 'agt_router';

  create table summaries (${ROW}, id text not null unique, agent text not null, audience text not null,
    covers jsonb not null, previous text, text text, is_wanted boolean not null, is_open boolean not null);
  create index on summaries (agent, audience, seq);
  create index on summaries (agent) where is_open;
  create index on summaries (seq) where is_wanted;

  create table memories (${ROW}, id text not null unique, kind text not null, text text not null, repo text,
    audience text not null, person text not null, by text not null, source text not null, superseded_by text);
  create index on memories (source);
  create index on memories (superseded_by);

  create table unindexed (seq serial primary key, id text not null unique);

  create table jobs (${ROW}, id text not null unique, work text not null references work (id),
    agent text references agents (id), host text, task json not null, state text not null, ok boolean,
    output text not null, ended_at timestamptz);
  create index on jobs (seq) where state <> 'ended';
  create index on jobs (work);

  create table model_calls (${ROW}, agent text not null, role text not null, work text, person text, day text not null,
    model text not null, input_tokens integer not null, cached_tokens integer not null,
    output_tokens integer not null, usd double precision, estimated boolean not null, ms integer, outcome text);
  create index on model_calls (day);
  create index on model_calls (work);

  create table outlines (repo text primary key, records json not null);
  create table approvals (${ROW}, work text not null references work (id), person text not null, repo text not null,
    kind text not null, how text not null, text text not null, is_informed boolean not null);
  create index on approvals (work);
  create index on approvals (person, repo, kind, seq);
  create table steerers (work text references work (id), person text, primary key (work, person));
  create table topics (id text primary key, title text not null, repo text, audience text not null, subject text not null,
    edition text not null, course json, blobs json not null, writer text);
  create table learners (person text, topic text, score integer, rating integer, assessed_on text, card json,
    skips integer not null, saw_answers_at timestamptz, due_at timestamptz, offered_at timestamptz, sitting json,
    touched_at timestamptz not null, primary key (person, topic));

  create table hints (seq serial primary key, hint jsonb not null);

  create table incidents (${ROW}, id text not null unique, fault text not null, subject text not null, text text not null,
    work text, repairs integer not null, due_at timestamptz not null, is_told boolean not null, cleared_at timestamptz);
  create index on incidents (cleared_at);
  create table interventions (${ROW}, work text not null references work (id), kind text not null, text text not null,
    up_to integer not null);
  create index on interventions (work);
  create table consultations (${ROW}, id text not null unique, question text not null, incident text,
    is_begun boolean not null, answer text);
  create table amendments (${ROW}, id text not null unique, name text not null, text text not null, diff text not null,
    follows text, "over" text not null, state text not null);

  create table settings (name text primary key, value bytea not null);
  create table rings (id text primary key, agent text not null, node text not null);
  create table hosts (name text primary key, kind text not null, person text, digest text not null, state text not null,
    since timestamptz not null, node text, link text, life text, declared jsonb not null, readings json not null);
  create table saves (work text primary key references work (id), host text not null, base text not null,
    head text not null, bundle bytea not null, history json not null, is_behind boolean not null);
  create table own_texts (name text, node text, text text, digest text not null, position integer not null default nextval('positions'),
    primary key (name, node));
  create table rates (key text primary key, total integer not null, at timestamptz not null default now());

  create table audit (${ROW}, kind text not null, person text, work text, text text not null);
  create table procedures (work text primary key references work (id), repo text not null, name text not null,
    description text not null, steps text not null, state text not null);
  create table tallies (scope text primary key, usd numeric not null, tokens bigint not null);
  create table ceilings (scope text primary key, usd double precision not null, tokens double precision not null)
`;

// Every call is checked against these sums, which would otherwise cost more with each call of the day.
const TALLYING = [
  `create function tally() returns trigger language plpgsql as $$ begin
    insert into tallies select scope, sum(usd), sum(tokens) from (values
        (new.work, new.day, new.person, coalesce(new.usd, 0)::numeric, new.input_tokens + new.output_tokens),
        (old.work, old.day, old.person, -coalesce(old.usd, 0)::numeric, -old.input_tokens - old.output_tokens)
      ) as change (work, day, person, usd, tokens), unnest(array[work, day, person || ' ' || day]) as scope
      where scope is not null group by scope
    on conflict (scope) do update set usd = tallies.usd + excluded.usd, tokens = tallies.tokens + excluded.tokens;
    return null;
  end $$ set search_path from current`,
  "create trigger tally after insert or update or delete on model_calls for each row execute function tally()",
];

export const statements = [...`${SCHEMA};${SEARCH_SCHEMA}`.split(";"), ...TALLYING, UNSAMPLING];
