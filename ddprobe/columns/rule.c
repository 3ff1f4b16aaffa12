#include "ddprobe/columns/rule.h"

#include <stdlib.h>

void rule_free(struct rule *rule)
{
    for (size_t i = 0; i < rule->member_count; i++)
        rule_free(&rule->members[i]);
    free(rule->members);
    rule->members = NULL;
    rule->member_count = 0;
}

int rule_unit_digits(const struct rule *rule)
{
    int digits = 0;
    for (int64_t unit = rule->unit; unit > 1; unit /= 10)
        digits++;
    return digits;
}

bool rule_converts_zones(const struct rule *rule)
{
    for (size_t i = 0; i < rule->member_count; i++)
        if (rule_converts_zones(&rule->members[i]))
            return true;
    return !rule->keeps_clock && (rule->side[DD_SOURCE].zone || rule->side[DD_TARGET].zone);
}

bool rule_is_narrow(const struct rule *rule)
{
    return rule->recipe[DD_SOURCE].narrow || rule->recipe[DD_TARGET].narrow;
}

bool form_is_variable(enum dd_type form)
{
    return form == DD_TYPE_BINARY || form == DD_TYPE_TEXT;
}
