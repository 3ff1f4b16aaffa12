/* Coverage in Prometheus's text format, for node_exporter's textfile collector. */
#ifndef DDPLAN_PROMETHEUS_H
#define DDPLAN_PROMETHEUS_H

#include <jansson.h>

/* Takes an array of coverage records. */
void print_prometheus(const json_t *records);

#endif
