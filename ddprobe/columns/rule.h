/*
 * A rule says as what a source column and a target column are compared.
 *
 * A rule is applied in C (canonical.h), and that alone says what is equal. Where it can, a rule
 * also gives each side a recipe for the same canonical text in SQL, so that the server can hash it.
 * A narrow recipe may tell apart values that are equal, but never the other way round: so digests
 * that agree are still a proof, and rows whose digests differ are fetched and judged in C.
 */
#ifndef DDPROBE_RULE_H
#define DDPROBE_RULE_H

#include "libcommon/connector/ddconnector.h"
#include "libcommon/record/definition.h"
#include "libcommon/time/zone.h"
#include "libcommon/value/document.h"
#include "libcommon/value/spelling.h"

/* Each stands for the connector's phrase of the like name. */
enum step {
    STEP_TEXT,
    STEP_KIND_TEXT, /* DD_SQL_PORTABLE_TEXT, or else DD_SQL_TEXT */
    STEP_MIDNIGHT_TEXT,
    STEP_MILLIS_TEXT,
    STEP_MICROS_TEXT,
    STEP_TRUTH_TEXT,
    STEP_FLOAT_TOKEN,        /* DD_SQL_DOUBLE, then its bits or its digits */
    STEP_LOADED_FLOAT_TOKEN, /* likewise from DD_SQL_LOADED_DOUBLE */
    STEP_TRIM_ZEROS,
    STEP_TRIM_SPACES,
    STEP_LOWER,
    STEP_HEX,
    STEP_UUID_TEXT,
    STEP_EMPTY_AS_NULL,
    STEP_ZERO_DATE_AS_NULL,
};

/* What one side applies to its column in SQL, in order. With no steps, it has no SQL form. */
struct recipe {
    enum step steps[5];
    size_t step_count;
    bool narrow;
    bool plain;         /* no two values share a text, so the column's own = and indexes will do */
    bool guards_digits; /* a number with more digits than a double keeps gets no token */
    bool makes_null;    /* a tolerance turns some value into NULL */
};

/* What C must know of one side. */
struct rule_side {
    enum dd_type cell_type; /* to ask of a stream */
    enum dd_type as_is;     /* cells of this type are canonical already */
    bool trims;             /* trailing spaces are padding */
    int padded_length;      /* they are padding in a text of exactly so many characters; or 0 */
    bool empty_as_null;
    bool only_nulls; /* its type is not the other side's, so nothing but NULL can be equal */

    enum notation notation;
    const struct dd_column *record; /* names the fields of NOTATION_RECORD_TEXT */
    bool loose_json;
    bool in_json; /* it is a member of JSON, which has types of its own */

    enum dd_type type;
    bool is_bits; /* a number written as 0s and 1s */
    int length;   /* as in struct dd_column; 0 for bits whose number varies */
    bool flag;    /* any number but 0 is true */
    bool single;  /* it holds a four-byte float, or is rounded to one */
    int places;   /* the d of FLOAT(m,d) or DOUBLE(m,d); else -1 */
    int duration; /* as in struct dd_column */
    const struct dd_zone *zone;
};

struct rule {
    /* DECIMAL stands for every exact number, TIMESTAMP for dates too, and JSON for every document.
       OTHER is for two columns that cannot be compared. */
    enum dd_type as;
    /* What the canonical text looks like. Only BINARY and TEXT can be empty or long, and only TEXT
       can hold any character. */
    enum dd_type form;
    enum spelling spelling;
    struct rule_side side[DD_SIDES];
    struct recipe recipe[DD_SIDES];

    int scale;            /* a number is padded to so many places */
    int64_t float_digits; /* 0: exact */
    int64_t unit;         /* microseconds in 1, where a number is the timestamp; else 0 */
    bool through_text;    /* a four-byte float stands for the double of its shortest text */
    bool dates;           /* neither side has a time of day */
    bool keeps_clock;     /* both sides are in one zone, so their readings are not converted */
    int64_t cuts_to;      /* a time is cut to so many microseconds; 0 keeps every digit */
    bool is_blind;        /* digits count that one side cannot read, so it can prove nothing */
    bool zero_date_as_null;
    unsigned tolerable; /* a bit for each tolerance that would make a difference to it */

    /* Of a document. The members are the rule of an array's elements, or one for each field. */
    bool is_array, drops_repeats;
    bool any_order; /* the outermost array is a set */
    struct rule *members;
    size_t member_count;
    const char *field; /* the name of the field that this is the rule of */

    const char *within;          /* the amount by which values may differ, or NULL */
    int64_t within_microseconds; /* the same, for times */

    bool wide;    /* equal values may hash differently: a recipe is narrow, or `within` is set */
    bool whole;   /* both sides are plain whole numbers */
    bool rounded; /* an exact number or a text is compared as its nearest float */
};

/* One side's column, and what is known of its engine. */
struct operand {
    const struct dd_column *column;
    const struct dd_zone *zone; /* of its zoneless times; NULL for UTC */
    bool loads_through_text;    /* it has DD_SQL_LOADED_DOUBLE */
    bool in_json, loose_json;   /* of the document that it is a member of */
    bool reads_uuids;           /* it has DD_SQL_UUID_TEXT */
};

struct rule_inputs {
    struct operand side[DD_SIDES];
    bool same_engine;
    bool tolerate[DD_TOLERANCE_COUNT];
    int64_t float_digits;
    bool is_timestamp;
    bool is_member;         /* of a document */
    int64_t unit;           /* as in struct rule */
    enum spelling spelling; /* for binary against text */
};

void rule_free(struct rule *rule);
/* The power of ten that `unit` is. */
int rule_unit_digits(const struct rule *rule);
bool rule_converts_zones(const struct rule *rule);
/* Whether a digest made in SQL may tell equal values apart on either side. */
bool rule_is_narrow(const struct rule *rule);
bool form_is_variable(enum dd_type form);

#endif
