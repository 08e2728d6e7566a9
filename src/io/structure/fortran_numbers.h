/* Lists of numbers that Fortran wrote in columns of one width. A number that fills its column touches the one before
   it; otherwise blanks or tabs part them, so these lists survive a change of spacing. */
#pragma once

#include "io/text.h"

/* Each adds the numbers of the current line to an array that grows by TS_APPEND. */
bool fortran_append_ints(struct text *text, int width, const char *what, int **values, int *count, struct error *error);
bool fortran_append_reals(struct text *text, int width, const char *what, double **values, int *count,
                          struct error *error);
