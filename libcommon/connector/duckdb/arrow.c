/*
 * The schema is a FlatBuffers message. A table there starts with the way back to a list of its
 * fields' places, and a field that is a table, a vector or a string holds the way forward to it.
 * Whatever lies outside the message reads as zero, which leads nowhere.
 */
#include "arrow.h"

#include <stdint.h>
#include <string.h>
#include <strings.h>

/* The numbers of fields, and of a type, in Arrow's Message.fbs and Schema.fbs. */
enum {
    MESSAGE_HEADER = 2,
    SCHEMA_FIELDS = 1,
    FIELD_NAME = 0,
    FIELD_KIND = 2,
    FIELD_TYPE = 3,
    DURATION_UNIT = 0,
    KIND_DURATION = 18,
};

struct message {
    const unsigned char *bytes;
    int64_t length;
};

/* Little-endian. The place 0 stands for none. */
static int64_t number_at(struct message message, int64_t place, int width)
{
    int64_t number = 0;
    while (place > 0 && place + width <= message.length && width--)
        number = number << 8 | message.bytes[place + width];
    return number;
}

static int64_t follow(struct message message, int64_t place)
{
    return place ? place + number_at(message, place, 4) : 0;
}

static int64_t field_of(struct message message, int64_t table, int64_t field)
{
    const int64_t list = table - (int32_t)number_at(message, table, 4);
    const int64_t entry = 4 + 2 * field;
    const int64_t offset =
        entry < number_at(message, list, 2) ? number_at(message, list + entry, 2) : 0;
    return offset ? table + offset : 0;
}

static int64_t child_of(struct message message, int64_t table, int64_t field)
{
    return follow(message, field_of(message, table, field));
}

int arrow_duration(const unsigned char *schema, size_t length, const char *column)
{
    static const int in_second[] = {1, 1000, 1000000, 1000000000};
    const struct message message = {.bytes = schema, .length = (int64_t)length};
    const int64_t start = length > 4 && memcmp(schema, "\xff\xff\xff\xff", 4) == 0 ? 8 : 4;
    const int64_t header = child_of(message, follow(message, start), MESSAGE_HEADER);
    const int64_t fields = child_of(message, header, SCHEMA_FIELDS);
    const int64_t size = (int64_t)strlen(column);
    for (int64_t i = 0; i < number_at(message, fields, 4) && i < message.length; i++) {
        const int64_t field = follow(message, fields + 4 + 4 * i);
        const int64_t name = child_of(message, field, FIELD_NAME);
        if (number_at(message, field_of(message, field, FIELD_KIND), 1) != KIND_DURATION ||
            number_at(message, name, 4) != size || name + 4 + size > message.length ||
            strncasecmp((const char *)schema + name + 4, column, (size_t)size) != 0)
            continue;
        const int64_t unit = field_of(message, child_of(message, field, FIELD_TYPE), DURATION_UNIT);
        return in_second[unit ? number_at(message, unit, 2) % 4 : 1];
    }
    return 0;
}
