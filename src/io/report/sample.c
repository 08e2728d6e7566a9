#include "io/report/sections.h"

#include <stdlib.h>

struct row_range sample_rows(const struct stored_series *series, int64_t most)
{
    int64_t stride = (series->rows + most - 1) / most, last = series->rows - 1;
    return (struct row_range){last % stride, last / stride + 1, stride};
}

bool sample_read(struct sample *sample, const struct h5md_contents *contents, const struct stored_series *series,
                 int64_t most, struct error *error)
{
    *sample = (struct sample){.rows = sample_rows(series, most), .width = series->width};
    sample->times = h5md_contents_times(contents, series, sample->rows, error);
    sample->values = sample->times ? h5md_contents_values(contents, series, sample->rows, error) : NULL;
    return sample->values;
}

void sample_clear(struct sample *sample)
{
    free(sample->times);
    free(sample->values);
}

struct numbers sample_times(const struct sample *sample)
{
    return (struct numbers){sample->times, sample->rows.count, 1};
}

struct numbers sample_column(const struct sample *sample, int64_t column)
{
    return (struct numbers){sample->values + column, sample->rows.count, sample->width};
}
