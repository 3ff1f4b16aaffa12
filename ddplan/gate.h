/* Whether a check's copy is safe to read, judged from a row of the backend's dd_gates(). */
#ifndef DDPLAN_GATE_H
#define DDPLAN_GATE_H

#include <jansson.h>

#include "ddplan/request.h"

/* The check's `coverage` record. `objections` maps checks to further reasons; see local.h. */
json_t *gate_judge(const json_t *row, const struct request *request, const json_t *objections,
                   struct dd_error *err);
/*
 * Sets `news` to a `gate` record if the gate has closed with no failure to show for it and nobody
 * has been told, or if it has opened since. `catching_up` names the checks that are at work on
 * missed windows.
 */
int gate_news(const json_t *row, const struct request *request, const json_t *catching_up,
              json_t **news, struct dd_error *err);

#endif
