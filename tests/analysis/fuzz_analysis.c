#include "analysis/group.h"
#include "analysis/map/probe.h"
#include "io/text.h"
#include "peptide.h"
#include "support/fuzz/fuzz.h"

#include <stdlib.h>

/* Each line is a selection, and all are tried. */
static bool read_selections(const char *path, struct error *error)
{
    struct dvec3 positions[TS_COUNT(peptide_atoms)];
    struct frame frame = peptide_frame(positions);
    struct text text;
    if (!text_open(&text, path, error))
        return false;
    bool ok = true;
    while (text_next(&text)) {
        struct selection selection;
        ok &= selection_evaluate(text.line, &peptide, &frame, &selection, error);
        free(selection.atoms);
    }
    text_close(&text);
    return ok;
}

static bool read_probe(const char *path, struct error *error)
{
    struct probe probe;
    return probe_read(&probe, path, error);
}

static bool read_weights(const char *path, struct error *error)
{
    const char *name = "--weights";
    struct analysis_setup setup = {.start = &(struct frame){.atom_count = 6}, .options = {&name, &path, 1}};
    double *weights = group_read_weights(&setup, error);
    bool ok = weights != NULL;
    free(weights);
    return ok;
}

const struct fuzz_target fuzz_targets[] = {
    {"selection", "tests/analysis/files/selections.txt", read_selections},
    {"probe", "tests/analysis/files/probe.txt", read_probe},
    {"weights", "tests/analysis/files/weights.txt", read_weights},
    {0},
};
