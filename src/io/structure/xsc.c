/* NAMD's extended-system files: a line of labels, and a line with a number for each. */
#include "base/memory.h"
#include "io/output_file.h"
#include "io/structure/structure.h"
#include "io/text.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_COLUMNS = 40 };

/* The first letters of the vectors' labels: three edges, the origin and the strain rate. */
static const char vector_letters[] = "abcos";
enum { ORIGIN = 3, STRAIN_RATE, VECTORS };

static bool parse_value(const struct text *text, const char *label, const char *word, double vectors[VECTORS][3],
                        struct extended_system *extended, struct error *error)
{
    /* Shear rates are zero in any cell that NAMD's piston moves, and v is the Monte Carlo barostat's step size. */
    static const char *const unused = " s_u s_v s_w v_x v_y v_z ";
    double value = 0;
    if (!text_real(text, word, label, &value, error))
        return false;
    if (!strcmp(label, "step")) {
        extended->step = fabs(value) < 0x1p63 ? (int64_t)value : 0;
        return true;
    }
    bool well_formed = strlen(label) == 3 && label[1] == '_';
    const char *vector = strchr(vector_letters, label[0]);
    if (!well_formed || !vector || label[2] < 'x' || label[2] > 'z')
        return (well_formed && strstr(unused, label)) ||
               text_fail(text, error, "the column \"%.40s\" is not known", label);
    vectors[vector - vector_letters][label[2] - 'x'] = value;
    extended->has_strain_rate |= vector - vector_letters == STRAIN_RATE;
    return true;
}

static bool parse(struct text *text, struct extended_system *extended, struct error *error)
{
    char *labels[MOST_COLUMNS], *words[MOST_COLUMNS];
    int label_count = 0;
    while (text_next_filled(text) && *text_trim(text->line) == '#')
        if (strstr(text->line, "#$LABELS"))
            label_count = text_split(strstr(text->line, "#$LABELS") + strlen("#$LABELS"), labels, MOST_COLUMNS);
    if (label_count == 0 || label_count > MOST_COLUMNS)
        return text_fail(text, error, "an xsc file needs the line \"#$LABELS step a_x a_y ...\" before its numbers");
    int count = text_split(text->line, words, MOST_COLUMNS);
    if (count != label_count)
        return text_fail(text, error, "there are %d numbers for %d labels; the file is cut off or edited", count,
                         label_count);
    double values[VECTORS][3] = {0};
    for (int i = 0; i < count; i++)
        if (!parse_value(text, labels[i], words[i], values, extended, error))
            return false;
    struct dvec3 *vectors[VECTORS] = {&extended->cell.edge[0], &extended->cell.edge[1], &extended->cell.edge[2],
                                      &extended->cell.origin, &extended->strain_rate};
    for (int i = 0; i < VECTORS; i++)
        *vectors[i] = dvec3_make(values[i][0], values[i][1], values[i][2]);
    return !text_next_filled(text) || *text_trim(text->line) == '#' ||
           text_fail(text, error, "an xsc file has one line of numbers; from an xst file, keep only the step you want");
}

bool xsc_read(const char *path, struct extended_system *extended, struct error *error)
{
    struct text text;
    *extended = (struct extended_system){0};
    bool ok = text_open(&text, path, error) && parse(&text, extended, error);
    text_close(&text);
    if (!ok)
        *extended = (struct extended_system){0};
    return ok;
}

/* Edges that are not periodic are left out. Seventeen digits make a restart exact. */
static char *format(const struct extended_system *extended, bool labels)
{
    const struct cell *cell = &extended->cell;
    const struct dvec3 vectors[VECTORS] = {cell->edge[0], cell->edge[1], cell->edge[2], cell->origin,
                                           extended->strain_rate};
    char *line = labels ? memory_format("#$LABELS step") : memory_format("%lld", (long long)extended->step);
    for (int i = 0; i < (extended->has_strain_rate ? VECTORS : STRAIN_RATE); i++) {
        if (i < ORIGIN && !cell_is_periodic_along(cell, i))
            continue;
        char *start = line, letter = vector_letters[i];
        line = labels ? memory_format("%s %c_x %c_y %c_z", start, letter, letter, letter)
                      : memory_format("%s %.17g %.17g %.17g", start, vectors[i].x, vectors[i].y, vectors[i].z);
        free(start);
    }
    char *whole = memory_format("%s%s\n", line, !extended->has_strain_rate ? "" : labels ? " s_u s_v s_w" : " 0 0 0");
    free(line);
    return whole;
}

char *xsc_format_labels(const struct extended_system *extended)
{
    return format(extended, true);
}

char *xsc_format_values(const struct extended_system *extended)
{
    return format(extended, false);
}

bool xsc_write(const char *path, const struct extended_system *extended, struct error *error)
{
    FILE *file = output_file_create(path, error);
    if (!file)
        return false;
    char *labels = xsc_format_labels(extended), *values = xsc_format_values(extended);
    fprintf(file, "# tessera extended system configuration\n%s%s", labels, values);
    free(labels);
    free(values);
    return output_file_close(file, path, error);
}
