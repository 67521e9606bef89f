-- Format 2.
---
-- Whoever wants a table queues behind an ALTER that waits for it, so that waits only briefly at a time.
SET LOCAL lock_timeout = 1000;
---
CREATE TABLE cubby_settings (name TEXT NOT NULL PRIMARY KEY);
---
-- A publication refuses updates and deletes on a table that has neither a key nor this.
ALTER TABLE cubby_store REPLICA IDENTITY FULL;
---
ALTER TABLE cubby_usage REPLICA IDENTITY FULL;
---
-- The same keys as in format 1, in time that follows the number of fields: PL/pgSQL grows an array
-- in place only where the assignment is one append to it.
CREATE OR REPLACE FUNCTION cubby_keys(data text, field text) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE COST 10000 AS $$
DECLARE
  name text;
  literal text;
  pairs text[] := '{}';
  nearest float8;
  bits bigint;
  remainder bigint;
  digits text;
BEGIN
  IF NOT starts_with(ltrim(data, E' \t\r\n'), '{') THEN
    RETURN NULL;
  END IF;
  IF strpos(data, E'\\u000') > 0 THEN
    data := replace(replace(replace(data, E'\\\\', E'\\u005c'),
      E'\\u0001', E'\\u0001\\u0002'), E'\\u0000', E'\\u0001\\u0001');
  END IF;
  FOR name, literal IN SELECT e.key, e.value::text FROM json_each(data::json) AS e LOOP
    CONTINUE WHEN name <> field;
    pairs := array_append(pairs, name);
    IF ascii(literal) NOT BETWEEN 45 AND 57 THEN
      pairs := array_append(pairs, CASE ascii(literal)
        WHEN 34 THEN CASE
          WHEN field IS NULL AND octet_length(literal) > 128 THEN ''
          WHEN strpos(literal, E'\\') = 0 THEN '2' || substr(literal, 2, length(literal) - 2)
          ELSE '2' || (literal::json #>> '{}') END
        WHEN 102 THEN '3' WHEN 116 THEN '4' WHEN 110 THEN '6' ELSE '5' END);
      CONTINUE;
    END IF;

    IF length(literal) < 300 AND strpos(literal, 'e') + strpos(literal, 'E') = 0 THEN
      nearest := literal::float8;
    ELSE
      BEGIN
        nearest := literal::float8;
      EXCEPTION WHEN numeric_value_out_of_range THEN
        -- Infinity or zero, by the place of the first digit that counts plus the exponent.
        digits := split_part(lower(ltrim(literal, '-')), 'e', 1);
        nearest := CASE WHEN
          CASE WHEN starts_with(digits, '0') THEN length(ltrim(digits, '0.')) - length(digits)
            ELSE length(split_part(digits, '.', 1)) END
          + CASE WHEN strpos(lower(literal), 'e-') > 0 THEN -1 ELSE 1 END
          * ('0' || left(ltrim(split_part(lower(literal), 'e', 2), '+-0'), 12))::bigint <= 0
          THEN '0' WHEN starts_with(literal, '-') THEN '-Infinity' ELSE 'Infinity' END;
      END;
    END IF;
    remainder := 0;
    IF abs(nearest) BETWEEN 2::float8 ^ 53 AND 2::float8 ^ 63 AND literal ~ '^-?[0-9]+$' THEN
      IF literal::numeric BETWEEN -9223372036854775808 AND 9223372036854775807 THEN
        remainder := literal::numeric - (nearest / 2)::bigint::numeric * 2;
      END IF;
    END IF;
    bits := ('x' || encode(float8send(nearest + 0), 'hex'))::bit(64)::bigint;
    pairs := array_append(pairs, '1'
      || lpad(to_hex(CASE WHEN bits < 0 THEN ~bits ELSE bits | (1::bigint << 63) END), 16, '0')
      || to_hex(remainder + 2048));
  END LOOP;
  RETURN jsonb_object(pairs);
END
$$;
---
-- Works out the keys of a row whose writer brought none.
CREATE FUNCTION cubby_rekey() RETURNS trigger LANGUAGE plpgsql SET search_path = '' AS $$
BEGIN
  PERFORM set_config('search_path', quote_ident(TG_TABLE_SCHEMA), true);
  NEW.keys := cubby_keys(NEW.data, NULL);
  RETURN NEW;
END
$$;
---
-- As in format 1. A second argument is an expression for what a row counts beside its text.
CREATE OR REPLACE FUNCTION cubby_meter() RETURNS trigger LANGUAGE plpgsql SET search_path = '' AS $$
DECLARE
  metered bigint := TG_ARGV[0];
  more_records bigint := 0;
  more_bytes bigint := 0;
  indexed bigint;
  slot tid;
BEGIN
  PERFORM set_config('search_path', quote_ident(TG_TABLE_SCHEMA), true);
  IF TG_OP = 'TRUNCATE' THEN
    UPDATE cubby_usage SET records = 0, bytes = 0 WHERE number = metered;
  END IF;
  IF TG_OP IN ('INSERT', 'UPDATE') THEN
    SELECT count(*), coalesce(sum(octet_length(id) + octet_length(data)), 0)
      INTO more_records, more_bytes FROM added;
    IF TG_NARGS > 1 THEN
      EXECUTE 'SELECT coalesce(sum(' || TG_ARGV[1] || '), 0) FROM added' INTO indexed;
      more_bytes := more_bytes + indexed;
    END IF;
  END IF;
  IF TG_OP IN ('DELETE', 'UPDATE') THEN
    SELECT more_records - count(*), more_bytes - coalesce(sum(octet_length(id) + octet_length(data)), 0)
      INTO more_records, more_bytes FROM removed;
    IF TG_NARGS > 1 THEN
      EXECUTE 'SELECT coalesce(sum(' || TG_ARGV[1] || '), 0) FROM removed' INTO indexed;
      more_bytes := more_bytes - indexed;
    END IF;
  END IF;
  IF more_records = 0 AND more_bytes = 0 THEN
    RETURN NULL;
  END IF;
  SELECT ctid INTO slot FROM cubby_usage WHERE number = metered LIMIT 1 FOR UPDATE SKIP LOCKED;
  IF FOUND THEN
    UPDATE cubby_usage SET records = records + more_records, bytes = bytes + more_bytes WHERE ctid = slot;
  ELSE
    INSERT INTO cubby_usage VALUES (metered, more_records, more_bytes);
  END IF;
  RETURN NULL;
END
$$;
---
-- The last sequence that a table has given out, if the role may know. The view pg_sequences says the
-- same, but is searched whole, and holds its locks beyond any savepoint.
CREATE FUNCTION cubby_last_sequence(name text) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
  counter text := pg_get_serial_sequence(name, 'seq');
  given bigint;
BEGIN
  IF has_sequence_privilege(counter, 'SELECT') THEN
    EXECUTE 'SELECT last_value FROM ' || counter || ' WHERE is_called' INTO given;
  END IF;
  RETURN given;
END
$$;
---
-- The JSON that some names, joined by dots, lead to through objects, or NULL. The first of a repeated
-- key counts, and a key is compared up to any U+0000.
CREATE FUNCTION cubby_at(data text, path text) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT COST 10000 AS $$
DECLARE
  name text;
  is_escaped boolean := strpos(data, E'\\u000') > 0;
BEGIN
  IF is_escaped THEN
    data := replace(replace(replace(data, E'\\\\', E'\\u005c'),
      E'\\u0001', E'\\u0001\\u0002'), E'\\u0000', E'\\u0001\\u0001');
  END IF;
  FOREACH name IN ARRAY string_to_array(path, '.') LOOP
    IF NOT starts_with(ltrim(data, E' \t\r\n'), '{') THEN
      RETURN NULL;
    END IF;
    SELECT e.value::text INTO data FROM json_each(data::json) AS e
      WHERE e.key = name OR starts_with(e.key, name || chr(1) || chr(1)) LIMIT 1;
    IF NOT FOUND THEN
      RETURN NULL;
    END IF;
  END LOOP;
  IF is_escaped THEN
    data := replace(replace(data, E'\\u0001\\u0001', E'\\u0000'), E'\\u0001\\u0002', E'\\u0001');
  END IF;
  RETURN data;
END
$$;
---
-- Runs each argument as a statement, which keeps a table of entries or of marks in step with the rows
-- that have changed. The argument 'notify' does what cubby_notify does.
CREATE FUNCTION cubby_follow() RETURNS trigger
LANGUAGE plpgsql SET search_path = '' SET jit = off AS $$
DECLARE
  statement text;
BEGIN
  -- An upsert fires the triggers of both its events, and mostly has rows for one.
  IF TG_OP IN ('INSERT', 'UPDATE') THEN
    IF NOT EXISTS (SELECT FROM added) THEN
      RETURN NULL;
    END IF;
  END IF;
  PERFORM set_config('search_path', quote_ident(TG_TABLE_SCHEMA), true);
  FOREACH statement IN ARRAY TG_ARGV LOOP
    IF statement = 'notify' THEN
      PERFORM pg_notify('cubbydb', TG_TABLE_SCHEMA || '.' || TG_TABLE_NAME);
    ELSE
      EXECUTE statement;
    END IF;
  END LOOP;
  RETURN NULL;
END
$$;
---
-- Tells the processes that wait for the table, once the transaction commits.
CREATE FUNCTION cubby_notify() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  PERFORM pg_catalog.pg_notify('cubbydb', TG_TABLE_SCHEMA || '.' || TG_TABLE_NAME);
  RETURN NULL;
END
$$;
