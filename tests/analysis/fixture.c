#include "fixture.h"

#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct analysis *try_create(const struct testing *testing, const struct sample *sample, const char *const *words,
                                   struct error *error)
{
    int count = 0;
    while (words[count + 1])
        count++;
    return analysis_create(testing->device, words[0], words + 1, count, &sample->system.topology, &sample->frame,
                           error);
}

struct analysis *fixture_create(const struct testing *testing, const struct sample *sample, const char *const *words)
{
    struct error error;
    struct analysis *analysis = try_create(testing, sample, words, &error);
    assert_ok(analysis != NULL, &error);
    return analysis;
}

void fixture_refuses(const struct testing *testing, const struct sample *sample, const char *const *words,
                     const char *cause)
{
    struct error error;
    assert_null(try_create(testing, sample, words, &error));
    assert_ok(strstr(error.message, cause) != NULL, &error);
}

void fixture_feed(const struct testing *testing, struct analysis *analysis, const struct frame *frame)
{
    struct error error;
    struct dvec3 *positions = device_duplicate(testing->device, frame->positions, frame->atom_count, sizeof *positions);
    assert_ok(analysis_sample(analysis, positions, &frame->cell, &error), &error);
    device_wait(testing->device);
    device_free(testing->device, positions);
}

struct analysis *fixture_resume(const struct testing *testing, const struct sample *sample, const char *const *words,
                                struct analysis *analysis)
{
    void *bytes = NULL;
    size_t size = 0;
    analysis_save(analysis, &bytes, &size);
    analysis_destroy(analysis);
    struct error error;
    struct analysis *resumed = fixture_create(testing, sample, words);
    assert_false(analysis_restore(resumed, bytes, size - 1, &error));
    assert_ok(analysis_restore(resumed, bytes, size, &error), &error);
    free(bytes);
    return resumed;
}

/* By Gram and Schmidt, so that it owes nothing to the code under test. */
struct qcp_matrix fixture_rotation(uint64_t *seed)
{
    struct dvec3 x = sample_in_ball(seed), y = dvec3_cross(x, sample_in_ball(seed));
    x = dvec3_scale(x, 1 / dvec3_length(x));
    y = dvec3_scale(y, 1 / dvec3_length(y));
    return (struct qcp_matrix){{x, y, dvec3_cross(x, y)}};
}

struct frame fixture_frame(const struct frame *frame, double noise, bool tumble, uint64_t *seed)
{
    struct frame copy = {.atom_count = frame->atom_count, .cell = frame->cell};
    copy.positions = TS_NEW(struct dvec3, copy.atom_count);
    for (int atom = 0; atom < copy.atom_count; atom++)
        copy.positions[atom] = dvec3_add_scaled(frame->positions[atom], noise, sample_in_ball(seed));
    if (!tumble)
        return copy;
    struct qcp_matrix rotation = fixture_rotation(seed);
    struct dvec3 shift = dvec3_scale(sample_in_ball(seed), 50);
    for (int atom = 0; atom < copy.atom_count; atom++)
        copy.positions[atom] = dvec3_add(qcp_rotate(&rotation, copy.positions[atom]), shift);
    for (int axis = 0; axis < 3; axis++)
        copy.cell.edge[axis] = qcp_rotate(&rotation, copy.cell.edge[axis]);
    return copy;
}

void fixture_images(const struct cell *cell, struct dvec3 displacement, int turns, void (*visit)(void *, double),
                    void *context)
{
    int most[3];
    for (int axis = 0; axis < 3; axis++)
        most[axis] = cell_is_periodic_along(cell, axis) ? turns : 0;
    struct dvec3 wrapped = cell_wrap(cell, displacement);
    for (int i = -most[0]; i <= most[0]; i++)
        for (int j = -most[1]; j <= most[1]; j++)
            for (int k = -most[2]; k <= most[2]; k++) {
                struct dvec3 image = dvec3_add_scaled(dvec3_add_scaled(wrapped, i, cell->edge[0]), j, cell->edge[1]);
                visit(context, dvec3_length(dvec3_add_scaled(image, k, cell->edge[2])));
            }
}
