/* Atom selections in VMD's language, as docs/analysis.md lists it. */
#pragma once

#include "base/error.h"
#include "model/frame.h"
#include "model/topology.h"

/* How deep brackets, functions, `not`, `within` and `same` may be nested. */
enum { SELECTION_MAX_DEPTH = 64 };

/* Ascending indices in host memory. Release `atoms` with free(). */
struct selection {
    int *atoms;
    int count;
};

/* Either of `topology` and `frame` may be NULL, and the frame may lack positions; a selection that needs what is
   missing fails and says so. An empty result is no error. */
bool selection_evaluate(const char *text, const struct topology *topology, const struct frame *frame,
                        struct selection *selection, struct error *error);

/* The same, but an empty result is an error. */
bool selection_require(const char *text, const struct topology *topology, const struct frame *frame,
                       struct selection *selection, struct error *error);
