#include "device/profile.h"

#include "base/memory.h"

#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

struct profile_row {
    const char *name;
    int stream;
    int64_t launches;
    double total, least;
};

struct profile {
    struct profile_row *rows;
    int row_count;
    double started;
};

struct profile *profile_create(void)
{
    const char *wanted = getenv("TESSERA_PROFILE");
    return wanted && *wanted ? TS_NEW(struct profile, 1) : NULL;
}

void profile_start(struct profile *profile)
{
    if (profile)
        profile->started = omp_get_wtime();
}

void profile_stop(struct profile *profile, const char *name, int stream)
{
    if (!profile)
        return;
    double seconds = omp_get_wtime() - profile->started;
    int index = 0;
    while (index < profile->row_count && (profile->rows[index].name != name || profile->rows[index].stream != stream))
        index++;
    if (index == profile->row_count)
        TS_APPEND(profile->rows, profile->row_count, ((struct profile_row){name, stream, 0, 0, INFINITY}));
    struct profile_row *row = &profile->rows[index];
    row->launches++;
    row->total += seconds;
    row->least = fmin(row->least, seconds);
}

static int dearest_first(const void *one, const void *other)
{
    double a = ((const struct profile_row *)one)->total, b = ((const struct profile_row *)other)->total;
    return (a < b) - (a > b);
}

void profile_print_and_destroy(struct profile *profile)
{
    if (profile && profile->rows) {
        qsort(profile->rows, profile->row_count, sizeof *profile->rows, dearest_first);
        fprintf(stderr, "PROFILE: %-20s %6s %9s %10s %10s %10s\n", "kernel", "stream", "launches", "total, ms",
                "mean, us", "least, us");
        for (const struct profile_row *row = profile->rows; row < profile->rows + profile->row_count; row++)
            fprintf(stderr, "PROFILE: %-20s %6d %9lld %10.1f %10.1f %10.1f\n", row->name, row->stream,
                    (long long)row->launches, 1e3 * row->total, 1e6 * row->total / (double)row->launches,
                    1e6 * row->least);
        free(profile->rows);
    }
    free(profile);
}
