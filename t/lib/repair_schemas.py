"""A seeded property test of ddprobe --repair-sql on random schemas; see repair_model.py.

    repair_schemas.py TRIALS SOURCE TARGET,...

These name servers of servers.bash, and the source is PostgreSQL. Each trial applies one script with
the target's plain client, and judges by dumps of the whole target: first by a client that is killed,
then on time or late, and then once more. $DD_SEED is the first trial's seed; a failure names its own.
"""

import collections
import os
import random
import re
import subprocess
import sys

from repair_model import first_state, folded, next_state, orphans, random_schema


def literal(value):
    return "NULL" if value is None else repr(value)


class Server:
    def __init__(self, name):
        self.name, self.folder = name, os.path.join(os.environ["DD_SERVERS"], name)
        with open(os.path.join(self.folder, "port"), encoding="ascii") as file:
            self.port = file.read().strip()

    def run(self, sql, user=None):
        done = subprocess.run(self.client(user), input=sql, capture_output=True, encoding="utf-8", check=False)
        assert done.returncode == 0 and "ERROR" not in done.stderr, done.stderr
        return done.stdout

    def run_and_kill(self, sql, user):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
        with subprocess.Popen(self.client(user) + self.unbuffered, **pipes) as client:
            client.stdin.write(sql + "SELECT 'half way';\n")
            client.stdin.flush()
            assert any("half way" in line for line in client.stdout), "the client stopped by itself"
            client.kill()

    def columns(self, table, is_target):
        required = {"u": table.unique == "required"} | {r.column: r.required for r in table.references}
        columns = []
        for name, kind in table.types.items():
            if name == "v":
                kind = "varchar(3)" if is_target and table.obstacle == "short" else "varchar(20)"
            elif kind == "text":
                kind = self.text if is_target else "text"
            columns.append(f"{name} {kind}" + " NOT NULL" * bool(is_target and required.get(name)))
        if is_target and table.counter:
            columns[0] += self.counter
        if is_target and table.note:
            columns.append("note int" + " NOT NULL" * (table.note == "required"))
        if is_target and table.obstacle == "check":
            columns.append("CHECK (v <> 'long enough')")
        return columns

    def references(self, table):
        return [
            f"ALTER TABLE {table.name} ADD FOREIGN KEY ({r.column}) REFERENCES {r.parent.name} ({r.to})"
            f" ON DELETE {r.on_delete} ON UPDATE {r.on_update}{' DEFERRABLE' * r.deferrable};"
            for r in table.references
        ]

    def inserts(self, state):
        return [
            f"INSERT INTO {name} ({', '.join(rows[0])}) {self.override} VALUES "
            + ", ".join(f"({', '.join(map(literal, row.values()))})" for row in rows)
            + ";"
            for name, rows in state.items()
        ]

    def dump(self, tables):
        """Every table's rows; what the triggers logged and the catalog; and each counter's next value."""
        sql = [self.use]
        for table in tables:
            names = [*table.types, *["note"] * bool(table.note)]
            only = "ONLY" * any(each.inherits is table for each in tables)
            cells = ", ".join(f"COALESCE(CAST({name} AS {self.printed}), '')" for name in names)
            sql.append(f"SELECT CONCAT_WS('|', 'row', '{table.name}', {cells}) AS line FROM {only} {table.name};")
            sql += [self.next_value.format(table.name)] * table.counter
        state, rest, counters = {table.name: [] for table in tables}, [], {}
        types = {table.name: table.types | {"note": "int"} for table in tables}
        for line in sorted(self.run("\n".join(sql) + "SELECT 'log', n FROM log;" + self.catalog).splitlines()):
            kind, name, *cells = line.split("|") + [""] * ("|" not in line)
            if kind == "row":
                pairs = zip(types[name].items(), cells)
                state[name].append({c: (int(v) if t == "int" else v) if v else None for (c, t), v in pairs})
            elif kind == "next":
                counters[name] = int(cells[0])
            else:
                rest.append(line)
        return state, rest, counters


class Postgres(Server):
    text, printed, override = "citext", "text", "OVERRIDING SYSTEM VALUE"
    counter, unbuffered = " GENERATED ALWAYS AS IDENTITY", []
    use = "\\set QUIET on\n\\pset tuples_only\n\\pset format unaligned\nSET search_path = copy, public;"
    next_value = "SELECT 'next', '{0}', last_value + is_called::int FROM {0}_id_seq;"
    catalog = """
        SELECT conname, pg_get_constraintdef(oid), obj_description(oid) FROM pg_constraint
        WHERE connamespace = 'copy'::regnamespace AND conparentid = 0;
        SELECT tgrelid::regclass, tgenabled, count(*) FROM pg_trigger GROUP BY 1, 2;"""

    def client(self, user=None):
        return ["psql", "-h", self.folder, "-p", self.port, "-U", user or "postgres", "repairs"]

    def url(self):
        return f"postgres://postgres@127.0.0.1:{self.port}/repairs"

    def prepare(self):
        setup = "DROP DATABASE IF EXISTS repairs; CREATE DATABASE repairs; DROP ROLE IF EXISTS owner; CREATE ROLE owner LOGIN;"
        subprocess.run(self.client()[:-1], input=setup.encode(), capture_output=True, check=True)
        self.run("""CREATE EXTENSION citext;
            CREATE FUNCTION meddle() RETURNS trigger LANGUAGE plpgsql AS
            'BEGIN INSERT INTO copy.log VALUES (1); NEW.v = ''x''; RETURN NEW; END';""")  # fmt: skip

    def create(self, table, is_target):
        parts = [] if table.inherits else self.columns(table, is_target)
        parts += ["PRIMARY KEY (id)"] * (not table.keyless)
        sql = f"CREATE TABLE {table.name} ({', '.join(parts)})"
        if table.inherits:
            return f"{sql} INHERITS ({table.inherits.name});"
        if not table.partitioned or not is_target:
            return sql + ";"
        return f"""{sql} PARTITION BY RANGE (id);
            CREATE TABLE {table.name}_low PARTITION OF {table.name} FOR VALUES FROM (0) TO (15);
            CREATE TABLE {table.name}_rest PARTITION OF {table.name} DEFAULT;"""

    def load_source(self, tables, state):
        sql = ["DROP SCHEMA IF EXISTS original CASCADE; CREATE SCHEMA original; SET search_path = original;"]
        self.run("\n".join(sql + [self.create(table, False) for table in tables] + self.inserts(state)))

    def load_target(self, tables, state):
        sql = ["DROP SCHEMA IF EXISTS copy CASCADE; CREATE SCHEMA copy AUTHORIZATION owner; SET ROLE owner;"]
        sql += ["SET search_path = copy, public; CREATE TABLE log (n int);"]
        sql += [self.create(table, True) for table in tables] + self.inserts(state)
        indexes = {"expression": "(lower(u))", "partial": "(u) WHERE v <> 'a'"}
        for table in tables:
            sql += [f"CREATE UNIQUE INDEX ON {table.name} {indexes.get(table.unique, '(u)')};"] * bool(table.unique)
            sql += [f"SELECT setval('{table.name}_id_seq', max(id)) FROM {table.name};"] * table.counter
        for table in tables:
            sql += self.references(table)
            sql += [f"COMMENT ON CONSTRAINT {table.name}_r0_fkey ON {table.name} IS 'kept';"] * bool(table.references)
            for event in table.triggers:
                sql.append(f"CREATE TRIGGER on_{event} BEFORE {event} ON {table.name} FOR EACH ROW EXECUTE FUNCTION meddle();")
        self.run("\n".join(sql))


class MySQL(Server):
    text, printed, override = "varchar(20) COLLATE utf8mb4_unicode_ci", "char", ""
    counter, unbuffered = " AUTO_INCREMENT", ["--unbuffered"]
    use = "/*!80000 SET information_schema_stats_expiry = 0 */;"
    next_value = """SELECT CONCAT('next|{0}|', AUTO_INCREMENT) AS line FROM information_schema.TABLES
        WHERE TABLE_SCHEMA = 'copy' AND TABLE_NAME = '{0}';"""
    catalog = ""

    def client(self, user=None):
        return ["mariadb", "--no-defaults", "-S", self.folder + "/socket", "-u", user or "root", "copy"]

    def url(self):
        return f"mysql://root@127.0.0.1:{self.port}/copy"

    def prepare(self):
        setup = """CREATE DATABASE IF NOT EXISTS copy; CREATE USER IF NOT EXISTS owner@localhost;
            GRANT SELECT, INSERT, UPDATE, DELETE, ALTER ON copy.* TO owner@localhost;"""
        subprocess.run(self.client()[:-1], input=setup.encode(), check=True)

    def load_target(self, tables, state):
        sql = ["DROP DATABASE copy; CREATE DATABASE copy; USE copy; SET foreign_key_checks = 0;"]
        sql += ["CREATE TABLE log (n int);"]
        for table in tables:
            parts = self.columns(table, True) + ["PRIMARY KEY (id)"] * (not table.keyless)
            parts += ["UNIQUE (u(4))" if table.unique == "expression" else "UNIQUE (u)"] * bool(table.unique)
            parts += [each.split(" ADD ")[1][:-1] for each in self.references(table)]
            sql.append(f"CREATE TABLE {table.name} ({', '.join(parts)});")
        sql += self.inserts(state)
        for table in tables:
            for event in table.triggers:
                sql.append(f"CREATE TRIGGER {table.name}_{event} AFTER {event} ON {table.name} FOR EACH ROW INSERT INTO log VALUES (1);")
        self.run("\n".join(sql))


def as_in_target(tables, state):
    """Gives each row a note of its own, and takes out what the target would not hold."""
    result = {}
    for table in tables:
        rows = result[table.name] = [dict(row) for row in state[table.name]]
        for number, row in enumerate(rows):
            row.update({"note": number} if table.note else {})
            row["v"] = row["v"][:3] if table.obstacle else row["v"]
    return result


def counted(rows):
    return collections.Counter(tuple(value for column, value in row.items() if column != "note") for row in rows)


def assert_only_named_rows_changed(table, source, seen, before, after):
    """`seen` is the target as the script saw it, and `before` as the script found it."""
    lost, gained = counted(before) - counted(after), counted(after) - counted(before)
    assert not lost - (counted(seen) - counted(source)), f"{table.name} lost {lost}"
    assert not gained - (counted(source) - counted(seen)), f"{table.name} gained {gained}"
    if table.keyless:
        assert all(counted(after)[row] <= counted(source)[row] for row in gained), f"{table.name} has a row too often"
        return
    found = {folded(row["id"]): row for row in after}
    for row in before:
        if folded(row["id"]) in [folded(each["id"]) for each in source]:
            assert found[folded(row["id"])].get("note") == row.get("note"), f"{table.name} lost the note of {row}"


def write_script(rng, source, target, tables):
    """Mostly for the whole schema, and sometimes for tables in any order, or for only some."""
    command = ["ddprobe", "--source", source.url(), "--target", target.url(), "--repair-sql", "--settle", "0"]
    command += ["--checks", "row_count,row_checksum"]
    chosen = rng.sample(tables, len(tables) - (rng.random() < 0.03))
    if len(chosen) == len(tables) and rng.random() < 0.6:
        command += ["--schema", "original", "--target-schema", "copy", "-j", rng.choice("12")]
    else:
        for table in chosen:
            command += ["--table", "original." + table.name, "--target-table", "copy." + table.name]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    is_refused = "NOT REPAIRED" in done.stdout
    assert done.returncode in ((2,) if is_refused else (0, 1)), f"status {done.returncode}: {done.stderr}{done.stdout}"
    return done.stdout, chosen


def obstacles_of(tables, chosen, is_postgres):
    return {
        "a table that was left out": len(chosen) < len(tables),
        "a value that the target does not take": any(table.obstacle for table in tables),
        "a required column": any(table.note == "required" for table in tables),
        "a trigger": not is_postgres and any(table.triggers for table in tables),
    }


def run_trial(seed, source, target):
    """Returns the obstacle for which something was refused, or None."""
    rng = random.Random(seed)
    is_postgres = isinstance(target, Postgres)
    tables = random_schema(rng, is_postgres)
    first = first_state(rng, tables)
    wanted, seen = next_state(rng, tables, first, rng.randint(2, 12)), as_in_target(tables, first)
    source.load_source(tables, wanted)
    target.load_target(tables, seen)
    script, chosen = write_script(rng, source, target, tables)
    with open(os.path.join(target.folder, "repair.sql"), "w", encoding="utf-8") as file:
        file.write(script)

    is_late, user = rng.random() < 0.3, rng.choice([None, "owner"])
    if is_late:
        target.load_target(tables, as_in_target(tables, next_state(rng, tables, first, 3)))
    before, rest, _ = target.dump(tables)
    statements = [match.start() for match in re.finditer("^(DELETE|UPDATE|INSERT)", script, re.MULTILINE)]
    if statements:
        target.run_and_kill(script[: rng.choice(statements[len(statements) // 2 :])], user)
        assert target.dump(tables)[:2] == (before, rest), "a client that was killed changed something"

    said = target.run(script, user)
    after, rest_after, counters = target.dump(tables)
    assert rest_after == rest, f"a trigger fired, or the catalog changed: {set(rest_after) ^ set(rest)}"
    assert not orphans(tables, after), f"orphans: {orphans(tables, after)}"
    for table in tables:
        name = table.name
        assert_only_named_rows_changed(table, wanted[name], seen[name], before[name], after[name])
        assert table in chosen or after[name] == before[name], f"{name} was not asked for"
        assert not table.counter or counters[name] > max(row["id"] for row in after[name]), f"{name}'s counter"
    is_refused = "NOT REPAIRED" in script
    if not is_late:
        assert not statements or " 0 skipped" in said, said
        assert is_refused or all(counted(after[t.name]) == counted(wanted[t.name]) for t in chosen), "it did not converge"
        target.run(script, user)
        assert target.dump(tables)[:2] == (after, rest), "the second run changed something"

    obstacles = [name for name, is_there in obstacles_of(tables, chosen, is_postgres).items() if is_there]
    assert obstacles or not is_refused, "refused for no reason"
    return obstacles[0] if is_refused else None


def main(trials, source_name, target_names):
    first = int(os.environ.get("DD_SEED", "1"))
    source = Postgres(source_name)
    targets = [source if name == source_name else MySQL(name) for name in target_names.split(",")]
    for server in {source, *targets}:
        server.prepare()
    for target in targets:
        refusals = collections.Counter()
        for seed in range(first, first + int(trials)):
            try:
                refusals[run_trial(seed, source, target)] += 1
            except (AssertionError, KeyError) as failure:
                raise SystemExit(f"{target.name}, DD_SEED={seed}: {failure!r}") from failure
        del refusals[None]
        print(f"{target.name}: {refusals.total()} of {trials} scripts refuse a row: {dict(refusals)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
