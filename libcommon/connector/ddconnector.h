/*
 * The interface between ddtools and a database engine; see ddconnector(3).
 *
 * A connector is a driver, which runs queries, and a dialect, which words them. A plugin is a
 * shared object named ddconnector-SCHEME.so that defines `ddconnector` and needs no other header.
 * Within one ABI version, structures do not change and enumerations grow only at their ends, so a
 * connector answers NULL, or DD_UNANSWERED, to a value that it does not know.
 */
#ifndef DDCONNECTOR_H
#define DDCONNECTOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define DD_CONNECTOR_ABI 2

enum dd_type {
    DD_TYPE_OTHER, /* what the engine prints, which only equal values may share */

    /* The scalars. Each has one canonical text, the same in every engine: DD_SQL_TEXT. */
    DD_TYPE_INTEGER,   /* -12 */
    DD_TYPE_DECIMAL,   /* -0.50, to the declared scale; with none, -0.5 */
    DD_TYPE_FLOAT,     /* see DD_SQL_DOUBLE_BITS */
    DD_TYPE_TEXT,      /* itself, as a client would read it */
    DD_TYPE_UUID,      /* lower case, with hyphens */
    DD_TYPE_BINARY,    /* lower-case hex */
    DD_TYPE_BOOLEAN,   /* 0 or 1 */
    DD_TYPE_DATE,      /* 2026-07-29, 0044-03-15 BC, infinity, -infinity */
    DD_TYPE_TIME,      /* 10:00:00.25, to its last digit, without trailing zeros */
    DD_TYPE_TIMESTAMP, /* 2026-07-29 10:00:00.25 in UTC, likewise; BC comes last */

    /* For the rest, DD_SQL_TEXT is the engine's own, and DD_SQL_PORTABLE_TEXT is as below. */
    DD_TYPE_JSON,      /* JSON, spaced and ordered in any way */
    DD_TYPE_ARRAY,     /* a JSON array; elements that JSON lacks are strings, with times in ISO 8601
                          and bytes in hex, which may follow \x; [0:2]= comes first if it does not
                          start at 1 */
    DD_TYPE_COMPOSITE, /* a JSON object with a member for each field, or (a,"b c",) */
    DD_TYPE_MAP,       /* a JSON object of strings and nulls, as of hstore */
    DD_TYPE_BITS,      /* 0s and 1s */
    DD_TYPE_SPATIAL,   /* in lower-case hex, a four-byte SRID and then WKB, both little-endian */
    DD_TYPE_INTERVAL,  /* this and the next four: what the engine prints */
    DD_TYPE_TIMETZ,
    DD_TYPE_ADDRESS, /* of a host, a network or a network card */
    DD_TYPE_RANGE,
    DD_TYPE_XML,

    DD_TYPE_NULL, /* of a cell, and never of a column */
};

static inline bool dd_is_scalar(enum dd_type type)
{
    return type >= DD_TYPE_INTEGER && type <= DD_TYPE_TIMESTAMP;
}

#define DD_UNASSIGNED "\xEF\xBF\xBF" /* U+FFFF, which is no character */

struct dd_column { /* NOLINT(*.Padding): its members are grouped by what they describe */
    const char *name;
    enum dd_type type;
    char type_name[128]; /* alike for the columns whose own texts can be compared */
    char declared[128];  /* the type as its owner wrote it, such as numeric(12,2) */
    int scale;           /* digits after the point; -1 when undeclared */
    int length;          /* the n of CHAR(n), BINARY(n) or BIT(n); 0 when it varies or is unknown */
    bool not_null;       /* used to plan scans, so it must be enforced */
    bool required;       /* declared NOT NULL, even if some rows may escape that */
    bool untyped;        /* it may hold a value of any type, whatever was declared */
    bool only_nulls;     /* it is known to hold nothing else, so its type may be a guess */
    bool incidental;     /* the tool that wrote the table added it, so a copy need not have it */
    bool sorted;         /* ddtools sets it from DD_FACT_EXACT_ORDER */

    /* Of a number. */
    int precision; /* the most digits that an exact one can have; 0 when unknown */
    int duration;  /* of an integer that is a duration, how many make a second; else 0 */
    int bits;      /* of an integer; 0 if unknown */
    bool is_unsigned;
    bool single;    /* a four-byte float */
    bool rounded;   /* FLOAT(m,d) or DOUBLE(m,d), whose d is the scale */
    bool flag;      /* an integer that stands for a boolean */
    bool bit_field; /* an integer or a boolean that is declared as bits */

    /* Of a text. */
    int64_t max_length;      /* also of a binary; 0 for no limit, or none known */
    bool max_in_bytes;       /* and not in characters */
    bool padded;             /* CHAR(n) */
    bool keeps_padding;      /* its text is always n characters long */
    bool json;               /* the engine makes sure that it is JSON */
    bool set;                /* a set's members, joined by commas */
    bool raw;                /* in no declared encoding; its portable text is its bytes in hex */
    bool unassigned;         /* a value with bytes that its charset lacks is DD_UNASSIGNED + hex */
    unsigned last_character; /* constants stop at this code point, and skip C1; 0 for no limit */

    /* Of a timestamp. */
    bool zoned;    /* it has an offset or a zone, and that needs other SQL */
    bool zoneless; /* it is a wall clock's reading, and not an instant */
    bool cut;      /* it, or a time, has digits beyond the microsecond that cannot be read */

    /* Of a document. */
    bool drops_repeats; /* of a repeated key it keeps only the last */
    bool loose_json;    /* its JSON may hold a bare NaN, Infinity or undefined, doubles are written
                           as 1.500000000000000e+00, and a field's bytes as ASCII with \xFF */
    /* A composite's fields, in order. Or an array's element, which has no name, and how deeply that
       is nested, or 0 if unknown. */
    const struct dd_column *members;
    size_t member_count;
    int dimensions;

    /* How it is filled. */
    bool generated;  /* computed by the server, so it cannot be assigned */
    bool identity;   /* an INSERT must say DD_SQL_OVERRIDE to give it a value */
    bool no_default; /* it is known to have no default, so no counter fills it */

    int variant; /* the dialect's own note; 0 in the columns made up for DD_SQL_SAMPLE */
};

/*
 * A phrase is SQL in which $1 to $4 stand for its arguments. An expression must bind as tightly
 * as a function call, and yields NULL for a NULL $1. Those marked ? may be absent.
 */
enum dd_phrase {
    /* Of $1, a value of the column. */
    DD_SQL_CELL, /* what to select for a statement with `types`; absent if it cannot be read */
    DD_SQL_TEXT, /* its canonical text; absent when the type cannot be compared */
    DD_SQL_PORTABLE_TEXT, /* ? see enum dd_type; absent where DD_SQL_TEXT says the same */
    DD_SQL_BEYOND_DOUBLE, /* ? the condition that DD_SQL_DOUBLE would overflow or underflow */
    DD_SQL_MIDNIGHT_TEXT, /* a date, as the canonical text of a timestamp */
    DD_SQL_MILLIS_TEXT,   /* a time's or timestamp's canonical text, cut to milliseconds */
    DD_SQL_MICROS_TEXT,   /* ? likewise to microseconds, for a scale over 6 */
    DD_SQL_TRUTH_TEXT,    /* ? a flag as 0 or 1 */
    DD_SQL_DOUBLE,        /* a float widened exactly, or the double nearest to an exact number */
    DD_SQL_LOADED_DOUBLE, /* ? a four-byte float as loaders widen it, if that differs */
    DD_SQL_EPOCH,         /* whole seconds since 1970, up to 2200; NULL for an impossible date */
    /* ? Its first 60 bits as an integer, if it is always 16 bytes that sort as a UUID's text does.
     */
    DD_SQL_UUID_HEAD,

    /* Of $1, a double; both yield text, with 0 for either zero and NaN for any NaN. */
    DD_SQL_DOUBLE_BITS,   /* the IEEE 754 bits of |$1| as a decimal integer, with $1's sign */
    DD_SQL_DOUBLE_DIGITS, /* sign * ((e + 307) * 9 * $2 + floor(|$1| / 10^e * $2 + 0.500001)), where
                             e = max(-307, floor(log10 |$1|)); Infinity or -Infinity */

    /* Of $1, a text. No collation may have a say. */
    DD_SQL_TRIM_ZEROS,    /* it has a point: without trailing zeros, then without a last point */
    DD_SQL_DIGITS,        /* ? it is a number: how many digits it has, zeros at either end aside */
    DD_SQL_TRIM_SPACES,   /* without trailing U+0020 */
    DD_SQL_LOWER,         /* A to F in lower case; other letters do not matter */
    DD_SQL_EMPTY_AS_NULL, /* NULL when it has no characters */
    DD_SQL_ZERO_DATE_AS_NULL, /* ? NULL when it is a date whose month or day is zero */
    DD_SQL_LENGTH,            /* its length in UTF-8 bytes, but -1 for NULL, as JOIN takes it */
    DD_SQL_HEX,               /* its UTF-8 bytes in lower-case hex */
    /* ? Canonical, if it is 32 hex digits or 8-4-4-4-12 of them; else itself. $2 is the value
       whose text it is, which is cheaper to test. */
    DD_SQL_UUID_TEXT,
    DD_SQL_BYTE_ORDER, /* it is ASCII: such that MIN and MAX go by byte */
    DD_SQL_HASH,       /* the first 60 bits of the SHA-256 of its UTF-8, as an integer */

    DD_SQL_JOIN, /* the texts listed in $1, none of them NULL, joined by | */
    DD_SQL_SUM,  /* the exact sum of the hash $1; NULL or an error if any hash is NULL */
    /*
     * ? An aggregate, which costs far less than a hash of each row: the DD_SQL_HASH of the rows'
     * texts $1, joined by |, in the order of the list $2. Another order only wastes time. $3 is the
     * FROM and WHERE of these rows, unless they are a group, and the column is the first in $2. It
     * must bound the server's memory, and for a text that was too long, cut short or NULL, give
     * NULL or a hash that cannot recur. DD_SQL_JOIN must then skip NULLs.
     */
    DD_SQL_JOINED_HASH,
    /* ? Cheaper than DD_SQL_TEXT, and alike as an argument of JOIN or LENGTH. But unless the column
       is text, it is empty for NULL, and may be two arguments of which one is NULL. */
    DD_SQL_BARE_TEXT,
    DD_SQL_QUOTIENT, /* $1, a whole number of the column's type, over $2, cut towards zero */

    /* Constants. $1 is a number's digits, else a quoted literal; a date comes as its midnight. */
    DD_SQL_MOMENT,  /* the timestamp $1, such that an index on the column serves < and >= */
    DD_SQL_LITERAL, /* ? equals every value whose canonical text is $1, and sorts as the column */
    DD_SQL_SAMPLE,  /* ? a value of the column's type from $1, always quoted, or from NULL */

    /* ? A faster 64-bit hash of $1, seeded by $2, for use within one dialect. It is never NULL.
       If $1 can be empty, $3 is NULL exactly when $1 is. */
    DD_SQL_CHAIN_TEXT,
    /* ? The same of a value of the column, alike for all columns of its dd_type. A dialect that
       has the above needs this for integers. */
    DD_SQL_CHAIN_VALUE,

    /* ? Advice for people. $1 is the quoted table, $2 the quoted column. */
    DD_SQL_CREATE_INDEX,
    DD_SQL_ANALYZE,

    /* ? A query for no rows of the table $1 that fails if the catalog had to leave any out. */
    DD_SQL_EVERY_COLUMN,
    /* ? In its place for a base table, if that could miss one: a statement that fails, or gives the
       name of the table $1 and its CREATE TABLE, with an indented line for every column. */
    DD_SQL_WHOLE_TABLE,
    /* ? The rows of the query $3, run once for each integer dd_each.label from $1 to $2. Offer it
       if that, through an index, is faster than GROUP BY. */
    DD_SQL_FOR_EACH,
    /* The column's least value whose DD_SQL_EPOCH or DD_SQL_UUID_HEAD is the integer $1, or $1 for
       a number. Only DD_SQL_FOR_EACH needs it. */
    DD_SQL_VALUE_AT,
    /* ? The condition that a row is stored on a page from $1 up to, but not including, $2. */
    DD_SQL_PAGE_RANGE,
    /* ? One row, under a fragile snapshot: a mark of its moment; and while replay has a backlog, a
       text that changes as replay advances, else NULL. */
    DD_SQL_SNAPSHOT_MARKS,
    DD_SQL_WRITTEN_SINCE, /* ? the condition that a row may be newer than that mark, quoted in $1 */
    /* ? For the table whose quoted name is the literal $1, if it is partitioned by an integer or a
       time, a row for each partition in order: that column's name, the least value as an integer
       or as seconds from 1970 to 2200, and the number of tables that hold it. */
    DD_SQL_PARTITIONS,

    /* ? For SQL that people run themselves. */
    /* A constant to assign to the column, losing nothing. $1 is a quoted literal of the value's
       text: its portable one, else its canonical one, and for a float any decimal that reads back.
     */
    DD_SQL_CONSTANT,
    DD_SQL_IDENTICAL,   /* the column $1 holds exactly the constant $2, whatever its collation */
    DD_SQL_OVERRIDE,    /* stands before VALUES or SELECT in an INSERT; see dd_column.identity */
    DD_SQL_DELETE_SOME, /* deletes $3 of the rows of the table $1 that meet $2 */
    DD_SQL_UNHEX,       /* the text whose UTF-8 is the quoted hex $1; it may be a constant's $1 */
    DD_SQL_ONLY,        /* the table $1 without the tables that inherit from it */
    DD_SQL_ROWS_OF,     /* in place of "$1 WHERE $2", in a subquery of a write to any table */
    DD_SQL_LIKENESS,    /* a text that is the same for all values that equal $1, of any type */
    /* A query for what binds a write to the table $1; see ddconnector(3). $2 is $1, $3 its schema
       or NULL, and $4 its name, as literals. */
    DD_SQL_RULES,
    DD_SQL_CHECKS, /* more such rows, if not every version of the engine can give them */

    /* ? The frame of a repair: whole statements for the engine's own client. A connector that can
       repair has the first four. The variable dd_done counts the rows that were changed. */
    DD_SQL_BEGIN,  /* makes constants mean what they say, starts a transaction, zeroes dd_done */
    DD_SQL_COMMIT, /* unless a statement failed; runs $2, and says how many of $1 rows were done */
    DD_SQL_SET,    /* sets the variable named $1 to the expression $2 */
    DD_SQL_GET,    /* the value of that variable, as an expression */
    DD_SQL_TALLY,  /* adds the rows that the last statement changed to dd_done */
    DD_SQL_NOTICE, /* follows a statement that is not tallied, in case that failed */
    /* Readies the foreign keys that the query $1 gives as `child` and `name`, between the tables
       listed in $2, so that from DD_SQL_UNCHECKED to DD_SQL_CHECKED they neither check nor act. */
    DD_SQL_HOLD_KEYS,
    DD_SQL_HOLD_TRIGGERS, /* of the tables in $1, which is as below, until the commit */
    /* Stops if a trigger would fire, or there is a new foreign key. The query $1 has a row for each
       table: `quoted`, its schema `place`, `name`, its `events` as some of the letters dui, how
       many foreign keys to it are `known`, and whether its triggers were `hidden`. */
    DD_SQL_VERIFY,
    DD_SQL_UNCHECKED,
    DD_SQL_CHECKED,
    DD_SQL_ADVANCE, /* moves the counter $1, which $2 is as a literal, past the value $3; never back
                     */
};

enum dd_folding {
    DD_FOLD_NONE,
    DD_FOLD_LOWER,
    DD_FOLD_UPPER
};

enum {
    DD_SCRATCH_SIZE = 1024
};

struct dd_dialect {
    /* How a table's name is tried again when the exact one does not exist. */
    enum dd_folding folding;
    /* What the engine's own client takes for a template, even in quotes; ends with NULL, or is
     * NULL. */
    const char *const *template_marks;
    size_t name_limit; /* the length at which the engine cuts or refuses a name; 0 for none */
    /*
     * NULL for a phrase that is absent or unknown. `column` is never NULL. A phrase that has to
     * be composed may be written to `scratch`.
     */
    const char *(*phrase)(const struct dd_dialect *dialect, enum dd_phrase phrase,
                          const struct dd_column *column, char scratch[DD_SCRATCH_SIZE]);
};

/* Arrives zeroed. Its words go to alerts and the backend: no secret, and no row's value. */
struct dd_fault {
    enum {
        DD_FAULT_QUERY,      /* the link is still good */
        DD_FAULT_CONNECTION, /* it is not */
        DD_FAULT_ABSENT,     /* no such table */
        DD_FAULT_SETTINGS,   /* connect: the settings make no sense */
        DD_FAULT_BUSY,    /* it gave way to a lock or to replay, or was killed; it may work later */
        DD_FAULT_TIMEOUT, /* it took longer than it was given */
    } cause;
    char message[768];
    char hint[256];
};

/* A list ends with a NULL key. It stays valid until the link is closed. */
struct dd_setting {
    const char *key, *value;
};

/*
 * One value of a row. Its type is one of these; a boolean comes as an integer, a spatial value as
 * binary, and every other as text.
 *
 *   NULL
 *   INTEGER    integer; one beyond 64 bits comes as a decimal
 *   DECIMAL    bytes: -0.50, never with an exponent; NaN, Infinity or -Infinity
 *   FLOAT      real; a four-byte float is widened exactly
 *   DATE       integer: days since 1970; INT64_MAX is infinity, INT64_MIN -infinity
 *   TIME       integer: microseconds since midnight; may be negative or exceed a day
 *   TIMESTAMP  integer: microseconds since 1970, with a date's infinities
 *   UUID       bytes: 16, in the order in which they are printed
 *   BINARY     bytes
 *   TEXT       bytes: UTF-8, which may hold NUL
 */
struct dd_cell {
    enum dd_type type;
    union {
        int64_t integer;
        double real;
        const char *bytes; /* need not end in NUL, and lasts only until the sink returns */
    };
    size_t length; /* of bytes */
};

static inline bool dd_cell_has_bytes(const struct dd_cell *cell)
{
    return cell->type == DD_TYPE_TEXT || cell->type == DD_TYPE_BINARY ||
           cell->type == DD_TYPE_DECIMAL || cell->type == DD_TYPE_UUID;
}

/* One row. The sink may overwrite the cells, but not the bytes that they point to. */
typedef void dd_cell_sink(void *context, struct dd_cell *cells, size_t count);

struct dd_statement {
    const char *sql; /* one SELECT */
    long timeout_seconds;
    /*
     * NULL for a query whose every cell is wanted as DD_TYPE_TEXT, as the engine prints it. Else
     * the type wanted of each column, which DD_SQL_CELL has worded. A driver may always give
     * DD_TYPE_TEXT instead, with the value's canonical text (for a float, any decimal that reads
     * back as the same double), and must do so for a value that the type cannot hold, such as
     * February 30 or a time with nanoseconds.
     */
    const enum dd_type *types;
    size_t width;     /* of `types` */
    int64_t max_rows; /* with DD_PLAIN_SQL, stands for a LIMIT; else, or for no limit, 0 */
    bool joins;       /* it has DD_SQL_JOINED_HASH, so a warning of a cut text is no failure */
    bool bulk; /* many rows are expected, so a round trip matters less than the cost of each */
    dd_cell_sink *sink;
    void *context;
};

/*
 * What no phrase can word is asked as a question, and answered with facts. A fact's pointers need
 * last only until the sink returns. Counts and times that are not known are -1.
 */

enum dd_relation_kind {
    DD_BASE_TABLE,
    DD_VIEW,
    DD_MATERIALIZED_VIEW,
    DD_FOREIGN_TABLE,
};

struct dd_relation {
    const char *schema; /* the one in which it was found; NULL if the engine has none */
    const char *name;
    enum dd_relation_kind kind;
    bool unpopulated;    /* a materialized view that cannot be read yet */
    int64_t rows, bytes; /* estimates */
    bool rows_guessed;   /* there are no statistics */
    int64_t partitions;  /* that hold its rows; 0 or 1 if it is in one piece */
    bool hides_nothing;  /* the role is known to see all its columns; see DD_SQL_EVERY_COLUMN */
    bool tells_order;    /* see DD_FACT_ORDER; else rows are stored in the primary key's order */
};

/* One column of one index. */
struct dd_index_part {
    const char *index;
    const char *column;  /* NULL for an expression */
    const char *problem; /* why it cannot serve a range scan, or NULL */
    int position;        /* counts from 1 */
    bool primary;
    bool unique;      /* enforced, over every row of the table */
    bool nulls_first; /* it serves ORDER BY only with NULLS FIRST */
};

/* Of a database, whatever address it was reached by. Either is NULL if the engine cannot tell. */
struct dd_identity {
    const char *instance; /* no replica or clone has the same; it may change at a restart */
    const char *origin;   /* outlasts a restart, and may be shared with physical replicas */
};

enum dd_replica_state {
    DD_REPLICA_NONE,     /* it is no replica */
    DD_REPLICA_DOUBTFUL, /* it may be one; the role cannot tell */
    DD_REPLICA_UNKNOWN,  /* it is one, but cannot tell how far behind */
    DD_REPLICA_CURRENT,  /* it has applied all that it has received */
    DD_REPLICA_BEHIND,   /* it has a backlog */
    DD_REPLICA_STOPPED,  /* it has stopped, or has lost its upstream server */
};

enum dd_applied {
    DD_APPLIED_UNKNOWN,
    DD_APPLIED_NOT_YET,
    DD_APPLIED,
};

/* Times are in microseconds since 1970, by the upstream server's clock. */
struct dd_replication {
    enum dd_replica_state state;
    int64_t last_commit;     /* it has applied every commit before this */
    int64_t last_heard;      /* from its upstream server */
    const char *grant;       /* that would let the role see more, or NULL */
    const char *position;    /* how far its own log has gone, if that was wanted; or NULL */
    enum dd_applied applied; /* whether it has reached the position in the question */
    const char *activity;    /* any text that changes with every write to the server; or NULL */
};

struct dd_snapshot {
    const char *name; /* by which another link can share it, or NULL */
    bool fragile;     /* the server may end it early */
};

struct dd_storage {
    int64_t pages;    /* of the table's longest part */
    const char *name; /* short, and different once the table has been replaced */
};

struct dd_schema {
    const char *name;
    bool has_tables;
    bool is_database; /* so its name says nothing of how the tables are arranged */
};

/* A table that has a row for each of them. */
struct dd_large_objects {
    const char *schema, *table, *key;
    const char *digest; /* SQL for a text that stands for the row's object */
    bool exist;
};

/* What each kind sets in struct dd_feature, besides its table. */
enum dd_feature_kind {
    DD_PRIMARY_KEY, /* these three: name, parts, included, text (a predicate), method, options */
    DD_UNIQUE_KEY,
    DD_INDEX,
    DD_FOREIGN_KEY, /* name, parts, options, and the parent and the actions */
    DD_CONDITION,   /* a CHECK; this and the next: name and text */
    DD_EXCLUSION,
    DD_DURABILITY, /* the table comes through a crash whole */

    /* Of the one column in `parts`. */
    DD_NOT_NULL,
    DD_DEFAULT,   /* text */
    DD_GENERATED, /* text */
    DD_ON_UPDATE, /* an update stamps it with the time */
    DD_LABELS,    /* text: the list of the strings that it may hold */
    DD_COUNTER,   /* next, options and text (its limit); name and sql, if it is a sequence */

    /* Known by name. Only a trigger can have a table. */
    DD_TRIGGER,
    DD_VIEW_NAME,
    DD_ROUTINE,  /* text: the types of its arguments, if the name can be overloaded */
    DD_SEQUENCE, /* as a counter */
    DD_EXTENSION,

    DD_FEATURE_KINDS,
};

/*
 * Something that a schema has besides rows. Its SQL is as the server prints it, but within a string
 * only a quote is special. One with neither a table nor a name says that the role may not see all
 * of its kind, and what it `lacks` for that.
 */
struct dd_feature {
    enum dd_feature_kind kind;
    const char *table;
    const char *partition; /* if only that part of the table has it */
    const char *name;
    const char *parts;         /* SQL: a list of columns or expressions */
    const char *text;          /* SQL */
    const char *included;      /* SQL: the columns that an index holds besides its parts */
    const char *method;        /* of an index, unless it is the usual one */
    const char *options;       /* whatever else matters, in words of the connector's own */
    const char *parent_schema; /* NULL for the table's own */
    const char *parent, *parent_parts;
    const char *on_update, *on_delete; /* CASCADE, SET NULL, SET DEFAULT or NO ACTION */
    const char *sql;                   /* a sequence's name, quoted and qualified */
    const char *next;  /* its next value, or a subquery for that; NULL if that means nothing */
    const char *lacks; /* the grant without which the role cannot read it */
    bool idle;         /* not valid, not enforced or disabled */
    bool descending;   /* of a counter */
    bool incidental;   /* it can stand for another's, but its own loss is told elsewhere */
};

struct dd_fact {
    enum dd_fact_kind {
        DD_FACT_RELATION,
        DD_FACT_COLUMN,      /* in the table's order */
        DD_FACT_INDEX_PART,  /* each index's together */
        DD_FACT_ORDER,       /* text: a column in whose order the rows are roughly stored */
        DD_FACT_EXACT_ORDER, /* text: one of those, of which no row seems to be out of place */
        DD_FACT_IDENTITY,
        DD_FACT_ZONE, /* text */
        DD_FACT_REPLICATION,
        DD_FACT_SNAPSHOT,
        DD_FACT_STORAGE,
        DD_FACT_SCHEMA,
        DD_FACT_LARGE_OBJECTS,
        DD_FACT_GRANT, /* text */
        DD_FACT_FEATURE,
        DD_FACT_SPELLING, /* text: alike for the engines that print one expression in one way */
    } kind;
    size_t table; /* the place in the question of the table that it is about */
    union {
        struct dd_relation relation;
        const struct dd_column *column;
        struct dd_index_part index_part;
        struct dd_identity identity;
        struct dd_replication replication;
        struct dd_snapshot snapshot;
        struct dd_storage storage;
        struct dd_schema schema;
        struct dd_large_objects large_objects;
        const struct dd_feature *feature;
        const char *text;
    };
};

typedef void dd_fact_sink(void *context, const struct dd_fact *fact);

enum dd_topic {
    /*
     * The first table's columns, which is all that a connector must answer; and its relation, its
     * index parts, its order and the database's identity. For no such table, no column, or
     * DD_FAULT_ABSENT. Any other tables will be wanted next: tell all of this about each, or
     * nothing.
     */
    DD_ASK_TABLE,
    /* Each relation in the schema `text`, or in the default one for NULL, whether or not it is
       readable. A partitioned table counts once. */
    DD_ASK_SCHEMA,
    DD_ASK_DESCRIBE, /* the columns of the query `text`, without reading a row */
    DD_ASK_ZONE,     /* that the server gives its other clients */
    /* Of the table if one is given, else of the server. `text` is another server's position, or
       NULL. */
    DD_ASK_REPLICATION,

    /* The storage of a table that DD_SQL_PAGE_RANGE can cut; no fact if that is not what the held
       snapshot saw. */
    DD_ASK_STORAGE,
    /*
     * Until DD_ASK_RELEASE, every statement sees the table in one snapshot, and holds its locks
     * only while it runs. `text` is NULL for a new snapshot, or names another link's. No fact if
     * that cannot be done. The server should drop a link that is then idle for the timeout, so
     * ddtools keeps asking DD_ASK_NOTHING.
     */
    DD_ASK_HOLD,
    DD_ASK_RELEASE,
    DD_ASK_NOTHING,

    DD_ASK_DATABASE, /* each schema that is not the system's and not empty, and the large objects */
    DD_ASK_GRANT, /* that the role lacks, if DD_ASK_SCHEMA may leave out some of the schema `text`
                   */
    /* Those of the schema `text`, or of its one table if that is given; and their spelling. */
    DD_ASK_FEATURES,
};

struct dd_name {
    const char *database, *schema, *table; /* unquoted; NULL where not given */
    const char *sql;                       /* the same, quoted and joined */
};

struct dd_question {
    enum dd_topic topic;
    const struct dd_name *tables;
    size_t table_count;
    const char *text;
    bool wants_position; /* of DD_ASK_REPLICATION */
    long timeout_seconds;
    dd_fact_sink *sink;
    void *context;
};

static inline void dd_tell(const struct dd_question *question, struct dd_fact fact)
{
    question->sink(question->context, &fact);
}

enum {
    DD_UNANSWERED = 1
};

enum dd_trait {
    DD_CANNOT_HASH = 1, /* rows cannot be hashed in SQL, and DD_SQL_TEXT and its like are absent */
    DD_PLAIN_SQL = 2,   /* no LIMIT, OFFSET, NULLS FIRST, row values, or ordinals in GROUP BY */
    DD_BILLS_SCANS = 4, /* a warehouse, where each pass over a table costs money */
    DD_ONE_TABLE = 8,   /* it has one table, named data, which stands for any that is asked for */
    DD_SKIPS_RANGES = 16, /* it finds a range of a DD_FACT_ORDER column quickly, with no index */
};

/* What a link turned out to be. It all stays valid for the life of the program. */
struct dd_engine {
    const struct dd_dialect *dialect;
    unsigned traits; /* the sum of some dd_traits */
    /* What the link could not promise, in sentences for every result; ends with NULL, or is NULL.
     */
    const char *const *notes;
};

/*
 * A link has a thread of its own, so calls simply block; ddtools does the waiting, and gives up on
 * a link that hangs. Only cancel is ever called while another call is under way.
 */
struct dd_connector {
    int abi;        /* DD_CONNECTOR_ABI */
    bool exclusive; /* an open link keeps writers out, so it is closed whenever it is idle */

    /* Returns a link that is read-only and in UTC, and fills in the zeroed `engine`; or NULL. */
    void *(*connect)(const struct dd_setting *settings, struct dd_engine *engine,
                     struct dd_fault *fault);
    /* Runs one statement, and refuses several. Returns 0 only if every row reached the sink. */
    int (*run)(void *link, const struct dd_statement *statement, struct dd_fault *fault);
    /* Returns 0, -1 or DD_UNANSWERED. */
    int (*ask)(void *link, const struct dd_question *question, struct dd_fault *fault);
    /* Asks the server to stop the running statement, if any. The link is closed afterwards. */
    void (*cancel)(void *link);
    void (*close)(void *link);
    /* These take valid UTF-8 and return malloc'd SQL, or NULL when out of memory. */
    char *(*quote_name)(void *link, const char *name);
    char *(*quote_text)(void *link, const char *text);
};

extern const struct dd_connector ddconnector;

#endif
