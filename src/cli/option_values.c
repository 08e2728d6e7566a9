/* The values of options that only command lines have. */
#include "cli/command.h"

#include "io/trajectory/trajectory.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* Shorter forms are refused, because batch systems disagree on what 1:30 means. */
bool option_duration(const struct options *options, const char *name, double *seconds, struct error *error)
{
    static const double units[] = {86400, 3600, 60, 1};
    static const char endings[] = "-::";
    const char *text = option_text(options, name), *next = text;
    if (!text)
        return true;
    *seconds = 0;
    bool ok = true;
    for (int field = strchr(text, '-') ? 0 : 1; ok && field < TS_COUNT(units); field++) {
        char *end = NULL;
        long number = strtol(next, &end, 10);
        ok = end != next && *end == endings[field] && number >= 0 && (field < 2 || number < 60);
        *seconds += units[field] * (double)number;
        next = end + 1;
    }
    return (ok && *seconds > 0) ||
           error_set(error, "%s `%s`: give hours, minutes and seconds, such as 1:30:00", name, text);
}

bool option_frame_range(const struct options *options, struct frame_range *range, struct error *error)
{
    int first = 0, last = -1, stride = 1, single = -1;
    if (!option_integer(options, "--first", 0, INT_MAX, &first, error) ||
        !option_integer(options, "--last", -1, INT_MAX, &last, error) ||
        !option_integer(options, "--stride", 1, INT_MAX, &stride, error) ||
        !option_integer(options, "--frame", 0, INT_MAX, &single, error))
        return false;
    if (single >= 0 && (first != 0 || last != -1 || stride != 1))
        return error_set(error, "--frame names one frame, so it cannot go with --first, --last or --stride");
    *range = single >= 0 ? (struct frame_range){single, single, 1} : (struct frame_range){first, last, stride};
    return true;
}

bool option_device(const struct options *options, enum device_kind *kind, struct error *error)
{
    static const char *const names[] = {[DEVICE_AUTO] = "auto", [DEVICE_CPU] = "cpu", [DEVICE_GPU] = "gpu"};
    const char *text = option_text(options, "--device");
    for (int named = 0; named < TS_COUNT(names); named++)
        if (text && !strcmp(text, names[named])) {
            *kind = named;
            return true;
        }
    return !text || error_set(error, "--device `%s`: give auto, cpu or gpu", text);
}

bool option_gpu(const struct options *options, int present, int rank_on_node, int *gpu, struct error *error)
{
    const char *text = option_text(options, "--gpus");
    if (!text)
        return true;
    int listed[MOST_GPUS], count = 0;
    char *end = NULL;
    for (const char *next = text; !end || *end; next = end + 1) {
        long index = strtol(next, &end, 10);
        if (end == next || (*end && *end != ',') || index < 0 || index > INT_MAX || count == MOST_GPUS)
            return error_set(error, "--gpus `%s`: give GPU numbers joined by commas, such as 0,1", text);
        if (present > 0 && index >= present)
            return error_set(error, "--gpus `%s`: this node's GPUs are numbered 0 to %d", text, present - 1);
        listed[count++] = (int)index;
    }
    *gpu = listed[rank_on_node % count];
    return true;
}
