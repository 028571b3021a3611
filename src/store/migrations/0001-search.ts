// The search index's part of the first migration.

export const SEARCH_SCHEMA = `
  create table search_shelves (shelf serial primary key, kind text not null, audience text not null,
    person text not null, is_on_api boolean not null, is_conversation boolean not null, size integer not null,
    unique (kind, audience, person, is_on_api, is_conversation));

  create table search_senders (sender serial primary key, shelf integer not null, person text not null,
    name text not null, words jsonb not null, unique (shelf, person, name));

  create table search_documents (doc serial primary key, shelf integer not null, sender integer not null,
    minute integer not null, at timestamptz not null, length integer not null, asks boolean not null,
    id text collate "C" not null unique, conversation text collate "C", digest text not null, terms text not null);
  create index on search_documents (conversation, at, doc) include (shelf, sender, minute)
    where conversation is not null;
  create index on search_documents (shelf, minute, at, doc);
  create index on search_documents (sender, minute, at, doc);

  create table search_postings (shelf integer not null, minute integer not null, doc integer not null,
    sender integer not null, weight real not null, term text collate "C" not null);
  create index on search_postings (shelf, term, minute, doc) include (sender, weight);

  create table search_model (model text primary key);
  create table search_backlog (doc integer primary key, minute integer not null);
  create index on search_backlog (minute, doc);
  create table search_vectors (doc integer primary key, shelf integer not null, sender integer not null,
    minute integer not null, sketch bit varying not null, planes bit varying not null);
  create index on search_vectors (shelf, minute) include (doc, sender, sketch)
`;
