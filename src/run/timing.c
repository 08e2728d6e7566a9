#include "run/timing.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

enum { BENCHMARK_LINES = 3 };

static double read_clock(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

double timing_now(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

static double cpu_seconds(void)
{
    return read_clock(CLOCK_PROCESS_CPUTIME_ID);
}

double timing_peak_megabytes(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (double)usage.ru_maxrss / 1024;
}

static double ns_per_day(const struct timing *timing, double seconds_per_step)
{
    return timing->timestep * 1e-6 * 86400 / seconds_per_step;
}

struct timing timing_start(int processors)
{
    return (struct timing){.created = timing_now(), .processors = processors};
}

void timing_begin_stage(struct timing *timing, int64_t first_step, int64_t last_step, double timestep)
{
    timing->first_step = timing->lap_step = timing->recent_step = first_step;
    timing->last_step = last_step;
    timing->timestep = timestep;
    timing->started = timing->lap_wall = timing->recent_wall = timing_now();
    timing->lap_cpu = cpu_seconds();
    timing->progress = progress_start(timing->label, true);
    timing->log_on_terminal = isatty(STDOUT_FILENO);
}

static void log_benchmark(const struct timing *timing, double seconds_per_step)
{
    printf("Info: Benchmark time: %d CPUs %g s/step %g days/ns %g MB memory\n", timing->processors, seconds_per_step,
           1 / ns_per_day(timing, seconds_per_step), timing_peak_megabytes());
}

static void log_performance(struct timing *timing, int64_t step, double seconds_per_step)
{
    timing->laps++;
    timing->lap_sum += seconds_per_step;
    timing->lap_square_sum += seconds_per_step * seconds_per_step;
    double mean = timing->lap_sum / timing->laps;
    double deviation = sqrt(fmax(0, timing->lap_square_sum / timing->laps - mean * mean));
    printf("PERFORMANCE: %" PRId64 "  averaging %g ns/day, %g sec/step with standard deviation %g\n", step,
           ns_per_day(timing, mean), mean, deviation);
    if (timing->laps <= BENCHMARK_LINES)
        log_benchmark(timing, seconds_per_step);
}

void timing_log(struct timing *timing, int64_t step)
{
    double wall = timing_now(), cpu = cpu_seconds(), steps = (double)(step - timing->lap_step);
    double seconds_per_step = (wall - timing->lap_wall) / steps;
    printf("TIMING: %" PRId64 "  CPU: %g, %g/step  Wall: %g, %g/step, %g hours remaining, %f MB of memory in use.\n",
           step, cpu, (cpu - timing->lap_cpu) / steps, wall - timing->created, seconds_per_step,
           (double)(timing->last_step - step) * seconds_per_step / 3600, timing_peak_megabytes());
    if (timing->timestep > 0)
        log_performance(timing, step, seconds_per_step);
    timing->lap_step = step;
    timing->lap_wall = wall;
    timing->lap_cpu = cpu;
}

void timing_end_stage(struct timing *timing, int64_t step)
{
    progress_finish(&timing->progress);
    timing->recent_step = INT64_MAX;
    /* A run too short for a TIMING line still says how fast it was. */
    if (timing->laps == 0 && timing->timestep > 0 && step > timing->first_step)
        log_performance(timing, step, (timing_now() - timing->started) / (double)(step - timing->first_step));
}

void timing_log_totals(const struct timing *timing)
{
    printf("WallClock: %f  CPUTime: %f  Memory: %f MB\n", timing_now() - timing->created, cpu_seconds(),
           timing_peak_megabytes());
}

double timing_recent_speed(struct timing *timing, int64_t step)
{
    if (step <= timing->recent_step || timing->timestep == 0)
        return NAN;
    double now = timing_now(), seconds_per_step = (now - timing->recent_wall) / (double)(step - timing->recent_step);
    timing->recent_step = step;
    timing->recent_wall = now;
    return ns_per_day(timing, seconds_per_step);
}

void timing_show_progress(struct timing *timing, int64_t step)
{
    if (!timing->progress.enabled || step == timing->first_step)
        return;
    double done = (double)(step - timing->first_step);
    if (timing->timestep > 0)
        snprintf(timing->label, sizeof timing->label, "step %" PRId64 ", %.1f ns/day", step,
                 ns_per_day(timing, (timing_now() - timing->started) / done));
    else
        snprintf(timing->label, sizeof timing->label, "minimising, step %" PRId64, step);
    progress_update(&timing->progress, done / (double)(timing->last_step - timing->first_step));
}

void timing_hide_progress(struct timing *timing)
{
    if (timing->log_on_terminal)
        progress_finish(&timing->progress);
}
