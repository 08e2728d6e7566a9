/* Grid files and files of points. */
#include "base/memory.h"
#include "io/grid.h"
#include "io/points.h"
#include "io/text.h"
#include "orbital/fixtures.h"

#include <float.h>
#include <hdf5.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct grid_notes notes = {"A title", "kT", 1, (const int[]){8}, (const struct dvec3[]){{0, 0, 1}}};

/* Values of every size and sign, with those at which rounding carries into the exponent. */
static struct grid every_magnitude(void)
{
    static const float special[] = {0, 1, -1, 9.999996F, 9.999994F, 1e-45F, FLT_MAX, -FLT_MIN, 0.1F, 1e5F, INFINITY};
    struct grid grid = {{30, 40, 7}, {-1, 2, 0.5}, {{0.5, 0, 0}, {0.1, 0.25, 0}, {0, 0, 1}}, NULL};
    grid.values = TS_NEW(float, grid_count(&grid));
    for (int i = 0; i < (int)grid_count(&grid); i++)
        grid.values[i] = i < TS_COUNT(special) ? special[i] : (float)(sin(i) * pow(10, i % 76 - 38));
    return grid;
}

static void open_written(const struct testing *testing, const char *name, const struct grid *grid, struct text *text)
{
    struct error error;
    char *path = memory_format("%s/%s", testing->scratch, name);
    assert_ok(grid_write(path, grid, &notes, &error) && text_open(text, path, &error), &error);
    free(path);
}

static void expect_lines(struct text *text, const char *const *lines, int count)
{
    for (int i = 0; i < count; i++) {
        assert_true(text_next(text));
        if (lines[i])
            assert_string_equal(text->line, lines[i]);
    }
}

static void expect_as_printed(struct text *text, const float *values, int count)
{
    char line[128];
    for (int i = 0; i < count; i++)
        snprintf(line + 13 * i, 14, "%13.5E", values[i]);
    expect_lines(text, (const char *[]){line}, 1);
}

static void cubes_are_in_bohr_with_a_record_for_each_row(void **state)
{
    static const char *const header[] = {"A title",
                                         NULL,
                                         "    1   -1.889726    3.779452    0.944863",
                                         "   30    0.944863    0.000000    0.000000",
                                         "   40    0.188973    0.472432    0.000000",
                                         "    7    0.000000    0.000000    1.889726",
                                         "    8    8.000000    0.000000    0.000000    1.889726"};
    struct grid grid = every_magnitude();
    struct text text;
    open_written(*state, "grid.cube", &grid, &text);
    expect_lines(&text, header, TS_COUNT(header));
    for (size_t i = 0; i < grid_count(&grid); i += 7) {
        expect_as_printed(&text, grid.values + i, 6);
        expect_as_printed(&text, grid.values + i + 6, 1);
    }
    assert_false(text_next(&text));
    text_close(&text);
    free(grid.values);
}

static void dx_files_are_in_angstroms(void **state)
{
    static const char *const header[] = {"# A title",
                                         NULL,
                                         "object 1 class gridpositions counts 30 40 7",
                                         "origin -1 2 0.5",
                                         "delta 0.5 0 0",
                                         "delta 0.1 0.25 0",
                                         "delta 0 0 1",
                                         "object 2 class gridconnections counts 30 40 7",
                                         "object 3 class array type double rank 0 items 8400 data follows"};
    struct grid grid = every_magnitude();
    struct text text;
    open_written(*state, "grid.DX", &grid, &text);
    expect_lines(&text, header, TS_COUNT(header));
    for (size_t i = 0; i < grid_count(&grid); i += 3)
        expect_as_printed(&text, grid.values + i, 3);
    expect_lines(&text, (const char *[]){"attribute \"dep\" string \"positions\""}, 1);
    text_close(&text);
    free(grid.values);
}

static void read_dataset(hid_t file, const char *name, hid_t type, void *values)
{
    hid_t set = H5Dopen2(file, name, H5P_DEFAULT);
    assert_true(H5Dread(set, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0);
    H5Dclose(set);
}

static void hdf5_keeps_every_bit(void **state)
{
    const struct testing *testing = *state;
    struct grid grid = every_magnitude(), read = {.values = TS_NEW(float, grid_count(&grid))};
    struct error error;
    char *path = memory_format("%s/grid.h5", testing->scratch);
    assert_ok(grid_write(path, &grid, &notes, &error), &error);
    hid_t file = H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT);
    read_dataset(file, "values", H5T_NATIVE_FLOAT, read.values);
    read_dataset(file, "origin", H5T_NATIVE_DOUBLE, &read.origin);
    read_dataset(file, "steps", H5T_NATIVE_DOUBLE, read.step);
    H5Fclose(file);
    assert_memory_equal(read.values, grid.values, grid_count(&grid) * sizeof(float));
    assert_memory_equal(&read.origin, &grid.origin, sizeof grid.origin);
    assert_memory_equal(read.step, grid.step, sizeof grid.step);
    free(path);
    free(grid.values);
    free(read.values);
}

static void impossible_grids_are_refused(void **state)
{
    struct error error;
    struct grid grid;
    const struct dvec3 ends[] = {{0, 0, 0}, {1, 2, 0}};
    assert_ok(grid_around(&grid, ends, 2, 1, 0.5, &error), &error);
    assert_memory_equal(grid.size, ((int[]){7, 9, 5}), sizeof grid.size);
    assert_near(grid.origin.y, -1, 0);
    assert_false(grid_around(&grid, ends, 2, 1, 1e-3, &error));
    assert_false(grid_check_path("grid.txt", &error));
    assert_false(grid_check_path(FIXTURES "no such folder/grid.cube", &error));
}

static bool read_points(const struct testing *testing, const char *content, struct error *error)
{
    const struct path path = write_scratch(testing, "points", content);
    struct dvec3 *points = NULL;
    int count = 0;
    bool ok = points_read(path.text, &points, &count, error);
    if (ok) {
        assert_int_equal(count, 2);
        assert_memory_equal(points, ((struct dvec3[]){{1, -2.5, 3}, {0.04, 5, 6}}), 2 * sizeof *points);
    }
    free(points);
    return ok;
}

static void points_are_read_as_people_write_them(void **state)
{
    static const char *const good[] = {"1 -2.5 3\n4e-2 5 6", "# note\r\n\r\n 1\t-2.5\t3 # one\r\n.04 +5. 6\r\n",
                                       "x,y,z\n1,-2.5,3\n0.04, 5, 6\n,,\n", "\"X\";\"Y\";\"Z\"\n1;-2.5;3\n0.04;5;6\n"};
    static const char *const bad[] = {"",        "1 2\n",     "1 2 3 4\n", "1,5 2,5 3,5\n",
                                      "1,5 2\n", "1;2,5;3\n", "1 2 nan\n", "1,5 2,5\n"};
    struct error error;
    for (int i = 0; i < TS_COUNT(good); i++)
        assert_ok(read_points(*state, good[i], &error), &error);
    for (int i = 0; i < TS_COUNT(bad); i++)
        assert_false(read_points(*state, bad[i], &error));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cubes_are_in_bohr_with_a_record_for_each_row),
        cmocka_unit_test(dx_files_are_in_angstroms),
        cmocka_unit_test(hdf5_keeps_every_bit),
        cmocka_unit_test(impossible_grids_are_refused),
        cmocka_unit_test(points_are_read_as_people_write_them),
    };
    return testing_run(argc, argv, tests, TS_COUNT(tests));
}
