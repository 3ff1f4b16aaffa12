/* What a result did not prove: the columns and rows that it left out, and what it let pass. */
#ifndef DD_OMISSIONS_H
#define DD_OMISSIONS_H

#include <jansson.h>

/* Each of these takes in those before it. */
enum dd_omissions {
    DD_OMITTED_ALWAYS,  /* by every run of the definition: columns, filters and tolerances */
    DD_OMITTED_BY_TIME, /* the rows outside its window, or within its grace */
    DD_OMITTED_AS_LAG,  /* the rows that it found to differ, and excused */
};

/* A new array of sentences. It is empty only if every value of every row was compared exactly. */
json_t *dd_omissions(const json_t *result, enum dd_omissions extent);
/* Appends a sentence for each thing that a whole schema's run left out, besides its results. */
void dd_summary_omissions(json_t *sentences, const json_t *summary);

#endif
