// The planner's statistics hold samples of a column, which would outlast what is forgotten. So of text, only keys and
// categories are sampled. Plain `json` never is.

const CATEGORIES = "{audience, intent, kind, role, state, urgency, verdict, waiting_on}";
const KEYS_IN_PEOPLES_WORDS = "{account, href, name, path, term, uid}";

const IS_INDEXED = `exists (select from pg_index where indrelid = attrelid and attnum = any(indkey))`;

/** For the end of a migration that adds columns. */
export const UNSAMPLING = `do $$ declare statement text; begin
  for statement in
    select format('alter table %I %s', relname, string_agg(format('alter %I set statistics 0', attname), ', '))
    from pg_class join pg_attribute on attrelid = pg_class.oid
    where relnamespace = 'drover'::regnamespace and relkind = 'r'
      and atttypid = any('{text, jsonb, bytea, varbit}'::regtype[])
      and not (atttypid = 'text'::regtype
        and (attname = any('${CATEGORIES}') or ${IS_INDEXED} and attname <> all('${KEYS_IN_PEOPLES_WORDS}')))
    group by relname
  loop execute statement; end loop;
end $$`;
