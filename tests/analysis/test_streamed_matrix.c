/* The matrix of a file, at several memory budgets, against the RMSD of each pair on its own. */
#include "analysis/kinds.h"
#include "analysis/rmsd/streamed_matrix.h"
#include "base/memory.h"
#include "fixture.h"
#include "io/hdf5_scope.h"
#include "io/safe_file.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FRAMES = 301, ATOMS = 13 };

struct files {
    char folder[sizeof((struct testing *)0)->scratch];
    char *dcd, *matrix;
    struct trajectory *trajectory;
    struct frame start;
    struct analysis_setup setup;
};

static void write_trajectory(const char *path)
{
    struct error error;
    struct dvec3 places[ATOMS] = {0};
    uint64_t seed = 1;
    struct trajectory_layout layout = {.format = TRAJECTORY_DCD, .atom_count = ATOMS, .interval = 1, .timestep = 1};
    struct trajectory_writer *writer = trajectory_writer_create(path, &layout, &error);
    assert_ok(writer != NULL, &error);
    for (int i = 0; i < FRAMES; i++) {
        struct frame frame = fixture_frame(&(struct frame){.atom_count = ATOMS, .positions = places}, 5, true, &seed);
        frame.step = i;
        assert_ok(trajectory_writer_append(writer, &frame, &error), &error);
        frame_clear(&frame);
    }
    assert_ok(trajectory_writer_close(writer, &error), &error);
}

static void open_files(const struct testing *testing, struct files *files)
{
    struct error error;
    *files = (struct files){.setup = {.device = testing->device, .start = &files->start}};
    memcpy(files->folder, testing->scratch, sizeof files->folder);
    comm_broadcast(testing->comm, files->folder, sizeof files->folder);
    files->dcd = memory_format("%s/frames.dcd", files->folder);
    files->matrix = memory_format("%s/matrix.h5", files->folder);
    if (comm_rank(testing->comm) == ROOT)
        write_trajectory(files->dcd);
    comm_agree(testing->comm, true, &error);
    files->trajectory = trajectory_open(&files->dcd, 1, ALL_FRAMES, &error);
    assert_ok(files->trajectory && trajectory_read(files->trajectory, 0, &files->start, &error), &error);
}

static void close_files(const struct testing *testing, struct files *files)
{
    struct error error;
    trajectory_close(files->trajectory);
    frame_clear(&files->start);
    free(files->dcd);
    free(files->matrix);
    comm_agree(testing->comm, true, &error);
}

static float *read_matrix(const char *path)
{
    struct error error;
    float *matrix = TS_NEW(float, FRAMES *FRAMES);
    struct hdf5_scope scope = hdf5_begin();
    hid_t file = hdf5_keep(&scope, H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT));
    hdf5_read_rows(&scope, hdf5_keep(&scope, H5Dopen2(file, "rmsd", H5P_DEFAULT)), 0, FRAMES, 1, H5T_NATIVE_FLOAT,
                   matrix);
    assert_ok(hdf5_end(&scope, &error), &error);
    return matrix;
}

static void check_row(const struct testing *testing, const struct files *files, const float *matrix, int row)
{
    struct error error;
    struct frame frame = {0};
    assert_ok(trajectory_read(files->trajectory, row, &frame, &error), &error);
    struct analysis_setup setup = {.device = testing->device, .start = &frame};
    struct analysis *series = analysis_create_kind(&rmsd_kind, &setup, &error);
    for (int column = 0; column < FRAMES; column++) {
        assert_ok(trajectory_read(files->trajectory, column, &frame, &error), &error);
        fixture_feed(testing, series, &frame);
        assert_near(matrix[row * FRAMES + column], analysis_value(series).values[0], 5e-7); /* A float below 8. */
    }
    analysis_destroy(series);
    frame_clear(&frame);
}

static void every_budget_gives_the_same_matrix(void **state)
{
    const struct testing *testing = *state;
    struct error error;
    struct files files;
    struct matrix_account account;
    open_files(testing, &files);
    const double budgets[] = {1e9, 3e5, 2e4}; /* One panel, a few, and many. */
    float *first = NULL;
    for (int i = 0; i < TS_COUNT(budgets); i++) {
        size_t allocated = testing->device->bytes_allocated;
        assert_ok(rmsd_matrix_write(testing->comm, &files.setup, files.trajectory, budgets[i], files.matrix, &account,
                                    &error),
                  &error);
        size_t lists = 16 << 10; /* Of the selection and the reader, which the budget leaves out. */
        assert_true((double)(testing->device->bytes_allocated - allocated) < budgets[i] + (double)lists);
        float *matrix = read_matrix(files.matrix);
        first = first ? first : memory_duplicate(matrix, (size_t)FRAMES * FRAMES, sizeof *matrix);
        for (int pair = 0; pair < FRAMES * FRAMES; pair++) {
            assert_near(matrix[pair], first[pair], 5e-7);
            assert_true(matrix[pair] == matrix[pair % FRAMES * FRAMES + pair / FRAMES]);
            assert_true((matrix[pair] == 0) == (pair % FRAMES == pair / FRAMES));
        }
        free(matrix);
    }
    for (int row = 0; row < FRAMES; row += 150)
        check_row(testing, &files, first, row);
    free(first);
    close_files(testing, &files);
}

static void a_failure_keeps_the_earlier_file(void **state)
{
    const struct testing *testing = *state;
    struct error error;
    struct files files;
    struct matrix_account account;
    open_files(testing, &files);
    assert_ok(rmsd_matrix_write(testing->comm, &files.setup, files.trajectory, 1e9, files.matrix, &account, &error),
              &error);
    assert_false(rmsd_matrix_write(testing->comm, &files.setup, files.trajectory, 1e3, files.matrix, &account, &error));
    assert_non_null(strstr(error.message, "too little"));
    comm_agree(testing->comm, comm_rank(testing->comm) != ROOT || truncate(files.dcd, 20000) == 0, &error);
    assert_false(rmsd_matrix_write(testing->comm, &files.setup, files.trajectory, 1e5, files.matrix, &account, &error));
    assert_non_null(strstr(error.message, "frames.dcd"));
    char *draft = file_draft_name(files.matrix);
    float *matrix = read_matrix(files.matrix);
    assert_false(file_exists(draft));
    assert_true(matrix[FRAMES * FRAMES - 2] > 0);
    free(matrix);
    free(draft);
    close_files(testing, &files);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_budget_gives_the_same_matrix),
                                       cmocka_unit_test(a_failure_keeps_the_earlier_file)};
    return testing_run(argc, argv, tests, TS_COUNT(tests));
}
