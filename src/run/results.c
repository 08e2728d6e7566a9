#include "run/results.h"

#include "base/memory.h"
#include "run/journal.h"
#include "run/resume.h"

#include <stdlib.h>

void results_record(struct run *run, const double *values, int count)
{
    void *bytes = (void *)values;
    size_t size = count * sizeof *values;
    journal_enter(&run->journal, JOURNAL_RESULT, run->place.command);
    archive_block(&run->journal, &bytes, &size);
}

bool results_replay(struct run *run, const double **values, int *count, struct error *error)
{
    if (!journal_enter(&run->journal, JOURNAL_RESULT, run->place.command))
        return resume_refuse(run, "the deck now asks for a result where it did not before", error);
    size_t size = 0;
    free(run->result);
    archive_block(&run->journal, &run->result, &size);
    *values = run->result;
    *count = (int)(size / sizeof **values);
    return true;
}

static struct dvec3 centre_of(const struct topology *topology, const struct frame *frame, bool by_mass, double *total)
{
    struct dvec3 moment = {0, 0, 0};
    *total = 0;
    for (int atom = 0; atom < frame->atom_count; atom++) {
        double weight = by_mass ? topology->atoms[atom % topology->atom_count].mass : 1;
        moment = dvec3_add_scaled(moment, weight, frame->positions[atom]);
        *total += weight;
    }
    return dvec3_scale(moment, 1 / *total);
}

static void measure(const struct topology *topology, const struct frame *frame, const struct measurement *wanted,
                    double *values)
{
    struct dvec3 *vectors = (struct dvec3 *)values;
    if (wanted->kind == MEASURE_POSITIONS) {
        for (int i = 0; i < wanted->atom_count; i++)
            vectors[i] = frame->positions[wanted->atoms[i]];
        return;
    }
    double total = 0, moment = 0;
    struct dvec3 centre = centre_of(topology, frame, wanted->kind != MEASURE_CENTRE, &total);
    if (wanted->kind != MEASURE_GYRATION) {
        *vectors = centre;
        return;
    }
    for (int atom = 0; atom < frame->atom_count; atom++) {
        struct dvec3 arm = dvec3_sub(frame->positions[atom], centre);
        moment += topology->atoms[atom % topology->atom_count].mass * dvec3_dot(arm, arm);
    }
    *values = sqrt(moment / total);
}

bool run_measure(struct run *run, const struct measurement *wanted, const double **values, struct error *error)
{
    int count = wanted->kind == MEASURE_POSITIONS ? 3 * wanted->atom_count : wanted->kind == MEASURE_GYRATION ? 1 : 3;
    if (!run_accepts_commands(run, error))
        return false;
    if (run->resumption.replaying) {
        int recorded = 0;
        return results_replay(run, values, &recorded, error) &&
               (recorded == count || resume_refuse(run, "the deck now measures something else", error));
    }
    struct frame frame = {0};
    if (!team_read_frame(&run->team, READ_POSITIONS, &frame, error))
        return false;
    *values = run->result = memory_resize(run->result, count + 1, sizeof **values);
    measure(&run->system.topology, &frame, wanted, run->result);
    frame_clear(&frame);
    results_record(run, *values, count);
    return true;
}
