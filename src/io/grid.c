#include "io/grid.h"

#include "base/atomic_units.h"
#include "io/hdf5_scope.h"
#include "io/output_file.h"
#include "io/safe_file.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum grid_format { GRID_UNKNOWN, GRID_CUBE, GRID_DX, GRID_HDF5 };
enum { FIELD_WIDTH = 13, LARGEST_DECADE = 46, TEXT_BUFFER = 1 << 16 };

bool grid_around(struct grid *grid, const struct dvec3 *positions, int count, double padding, double spacing,
                 struct error *error)
{
    double origin[3], size[3];
    for (int axis = 0; axis < 3; axis++) {
        double low = INFINITY, high = -INFINITY;
        for (int i = 0; i < count; i++) {
            low = fmin(low, dvec3_at(positions[i], axis));
            high = fmax(high, dvec3_at(positions[i], axis));
        }
        size[axis] = ceil((high - low + 2 * padding) / spacing - 1e-9) + 1;
        origin[axis] = (low + high - (size[axis] - 1) * spacing) / 2;
    }
    if (count < 1 || !(size[0] * size[1] * size[2] <= INT_MAX))
        return error_set(error, "a spacing of %g Å makes a grid of %g x %g x %g points, too many; use a wider one",
                         spacing, size[0], size[1], size[2]);
    *grid = (struct grid){.size = {(int)size[0], (int)size[1], (int)size[2]},
                          .origin = {origin[0], origin[1], origin[2]},
                          .step = {{spacing, 0, 0}, {0, spacing, 0}, {0, 0, spacing}}};
    return true;
}

static enum grid_format format_of(const char *path)
{
    const char *ending = strrchr(path, '.');
    if (!ending)
        return GRID_UNKNOWN;
    if (!strcasecmp(ending, ".cube") || !strcasecmp(ending, ".cub"))
        return GRID_CUBE;
    if (!strcasecmp(ending, ".h5") || !strcasecmp(ending, ".hdf5"))
        return GRID_HDF5;
    return strcasecmp(ending, ".dx") ? GRID_UNKNOWN : GRID_DX;
}

bool grid_check_path(const char *path, struct error *error)
{
    if (format_of(path) == GRID_UNKNOWN)
        return error_set(error, "%s: the name of a grid file must end in .cube, .dx or .h5", path);
    char *folder = file_folder(path);
    bool ok = access(folder, W_OK) == 0 || file_failure("write", path, error);
    free(folder);
    return ok;
}

/* The pieces of "%13.5E". With printf for each value, writing an orbital would take ten times as long as computing it.
 */
struct number_pieces {
    char heads[1000][5], tails[1000][5];       /* "1.23" and "456E" */
    char exponents[2 * LARGEST_DECADE + 1][5]; /* "-07" */
    double scales[2 * LARGEST_DECADE + 1];     /* These bring a value of that decade to six digits. */
};

static void prepare_pieces(struct number_pieces *pieces)
{
    for (unsigned i = 0; i < 1000; i++) {
        snprintf(pieces->heads[i], sizeof pieces->heads[i], "%u.%02u", i / 100, i % 100);
        snprintf(pieces->tails[i], sizeof pieces->tails[i], "%03uE", i);
    }
    for (int decade = -LARGEST_DECADE; decade <= LARGEST_DECADE; decade++) {
        snprintf(pieces->exponents[LARGEST_DECADE + decade], sizeof pieces->exponents[0], "%+03d", decade);
        pieces->scales[LARGEST_DECADE + decade] = pow(10, 5 - decade);
    }
}

/* Ends the field with a zero byte, as snprintf does. */
static void format_value(char *field, float value, const struct number_pieces *pieces)
{
    if (!isfinite(value)) {
        snprintf(field, FIELD_WIDTH + 1, "%13.5E", value);
        return;
    }
    double magnitude = fabs((double)value);
    uint64_t bits = 0;
    memcpy(&bits, &magnitude, sizeof bits);
    /* 1233 / 4096 is log10(2), so this is the decade or the one below it. */
    unsigned decade = LARGEST_DECADE + (bits ? (unsigned)((bits >> 52) - 1023 + 4096) * 1233 / 4096 - 1233 : 0);
    decade += magnitude * pieces->scales[decade] >= 999999.5;
    unsigned digits = (unsigned)lrint(magnitude * pieces->scales[decade]);
    field[0] = ' ';
    field[1] = " -"[value < 0];
    memcpy(field + 2, pieces->heads[digits / 1000], 4);
    memcpy(field + 6, pieces->tails[digits % 1000], 4);
    memcpy(field + 10, pieces->exponents[decade], 4);
}

/* A line ends after `per_line` values, and at the end of each record. */
static void write_values(FILE *file, const float *values, size_t count, size_t record, int per_line)
{
    struct number_pieces pieces;
    prepare_pieces(&pieces);
    char buffer[TEXT_BUFFER + 2 * FIELD_WIDTH];
    size_t used = 0, left_in_record = record;
    int column = 0;
    for (size_t i = 0; i < count; i++) {
        format_value(buffer + used, values[i], &pieces);
        used += FIELD_WIDTH;
        if (--left_in_record == 0 || ++column == per_line) {
            buffer[used++] = '\n';
            column = 0;
            left_in_record = left_in_record ? left_in_record : record;
        }
        if (used >= TEXT_BUFFER || i + 1 == count) {
            fwrite(buffer, 1, used, file);
            used = 0;
        }
    }
}

static void write_in_bohr(FILE *file, struct dvec3 vector)
{
    vector = dvec3_scale(vector, 1 / ANGSTROMS_PER_BOHR);
    fprintf(file, " %11.6f %11.6f %11.6f\n", vector.x, vector.y, vector.z);
}

static void write_cube(FILE *file, const struct grid *grid, const struct grid_notes *notes)
{
    fprintf(file, "%s\nValues in %s, lengths in bohr; written by tessera\n%5d", notes->title, notes->unit,
            notes->atom_count);
    write_in_bohr(file, grid->origin);
    for (int axis = 0; axis < 3; axis++) {
        fprintf(file, "%5d", grid->size[axis]);
        write_in_bohr(file, grid->step[axis]);
    }
    for (int atom = 0; atom < notes->atom_count; atom++) {
        fprintf(file, "%5d %11.6f", notes->elements[atom], (double)notes->elements[atom]);
        write_in_bohr(file, notes->positions[atom]);
    }
    write_values(file, grid->values, grid_count(grid), grid->size[2], 6);
}

static void write_dx(FILE *file, const struct grid *grid, const struct grid_notes *notes)
{
    const int *size = grid->size;
    fprintf(file, "# %s\n# Values in %s, lengths in Angstrom; written by tessera\n", notes->title, notes->unit);
    fprintf(file, "object 1 class gridpositions counts %d %d %d\n", size[0], size[1], size[2]);
    fprintf(file, "origin %.10g %.10g %.10g\n", grid->origin.x, grid->origin.y, grid->origin.z);
    for (int axis = 0; axis < 3; axis++)
        fprintf(file, "delta %.10g %.10g %.10g\n", grid->step[axis].x, grid->step[axis].y, grid->step[axis].z);
    fprintf(file, "object 2 class gridconnections counts %d %d %d\n", size[0], size[1], size[2]);
    fprintf(file, "object 3 class array type double rank 0 items %zu data follows\n", grid_count(grid));
    write_values(file, grid->values, grid_count(grid), grid_count(grid), 3);
    fputs("attribute \"dep\" string \"positions\"\nobject \"map\" class field\ncomponent \"positions\" value 1\n"
          "component \"connections\" value 2\ncomponent \"data\" value 3\n",
          file);
}

static bool write_text(const char *draft, const char *path, const struct grid *grid, const struct grid_notes *notes,
                       struct error *error)
{
    FILE *file = output_file_create(draft, error);
    if (!file)
        return false;
    (format_of(path) == GRID_CUBE ? write_cube : write_dx)(file, grid, notes);
    return output_file_close(file, path, error);
}

static void add_lengths(struct hdf5_scope *scope, hid_t file, const char *name, int rank, const hsize_t *shape,
                        const struct dvec3 *lengths)
{
    hdf5_add_text(scope, hdf5_add_dataset(scope, file, name, H5T_NATIVE_DOUBLE, rank, shape, lengths), "unit",
                  "Angstrom");
}

static bool write_hdf5(const char *draft, const char *path, const struct grid *grid, const struct grid_notes *notes,
                       struct error *error)
{
    const hsize_t shape[3] = {grid->size[0], grid->size[1], grid->size[2]};
    const hsize_t axes[2] = {3, 3}, atoms[2] = {notes->atom_count, 3};
    struct hdf5_scope scope = hdf5_begin();
    hid_t file = hdf5_keep(&scope, H5Fcreate(draft, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
    hid_t values = hdf5_add_dataset(&scope, file, "values", H5T_NATIVE_FLOAT, 3, shape, grid->values);
    hdf5_add_text(&scope, values, "unit", notes->unit);
    hdf5_add_text(&scope, file, "title", notes->title);
    add_lengths(&scope, file, "origin", 1, axes, &grid->origin);
    add_lengths(&scope, file, "steps", 2, axes, grid->step);
    if (notes->atom_count > 0) {
        hdf5_add_dataset(&scope, file, "elements", H5T_NATIVE_INT, 1, atoms, notes->elements);
        add_lengths(&scope, file, "positions", 2, atoms, notes->positions);
    }
    return hdf5_end(&scope, error) || error_prefix(error, "cannot write %s: ", path);
}

/* A grid can be computed again, so it does not wait for the disk as file_publish would. */
bool grid_write(const char *path, const struct grid *grid, const struct grid_notes *notes, struct error *error)
{
    if (!grid_check_path(path, error))
        return false;
    char *draft = file_draft_name(path);
    bool ok = (format_of(path) == GRID_HDF5 ? write_hdf5 : write_text)(draft, path, grid, notes, error) &&
              (rename(draft, path) == 0 || file_failure("write", path, error));
    if (!ok)
        file_discard_draft(path);
    free(draft);
    return ok;
}
