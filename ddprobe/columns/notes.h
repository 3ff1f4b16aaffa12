/* Whatever makes a comparison more lenient than usual is said in its result. */
#ifndef DDPROBE_NOTES_H
#define DDPROBE_NOTES_H

#include "ddprobe/columns/pairing.h"

/* Adds a note for each kind of leniency in the compared columns, and warns of idle options. */
void notes_on_rules(struct pairing *pairing, const struct dd_definition *definition);

#endif
