#include "base/progress.h"

#include <omp.h>
#include <stdio.h>
#include <unistd.h>

enum { BAR_WIDTH = 30 };

struct progress progress_start(const char *label, bool wanted)
{
    return (struct progress){.label = label, .started = omp_get_wtime(), .enabled = wanted && isatty(STDERR_FILENO)};
}

void progress_update(struct progress *progress, double fraction_done)
{
    if (!progress->enabled || !(fraction_done > 0))
        return;
    double now = omp_get_wtime(), elapsed = now - progress->started;
    if (elapsed < 1 || now - progress->drawn < 0.2)
        return;
    progress->drawn = now;
    char bar[BAR_WIDTH + 1] = "";
    for (int i = 0; i < BAR_WIDTH; i++)
        bar[i] = i + 1 <= fraction_done * BAR_WIDTH ? '#' : '.';
    long left = (long)(elapsed * (1 - fraction_done) / fraction_done);
    fprintf(stderr, "\r%s [%s] %3.0f%%  %ld:%02ld:%02ld left\033[K", progress->label, bar, 100 * fraction_done,
            left / 3600, left / 60 % 60, left % 60);
}

void progress_finish(struct progress *progress)
{
    if (progress->drawn > 0)
        fputs("\r\033[K", stderr);
    progress->drawn = 0;
}
