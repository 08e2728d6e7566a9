/* Judges an H5MD file in every state that a kill could leave it in, and on disks of many sizes. */
#include "base/memory.h"
#include "io/hdf5_scope.h"
#include "support/scratch.h"
#include "trajectory/recording_disk.h"
#include "trajectory/sample_run.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { FRAMES = SAMPLE_SERIES, TABLES, MAX_ROWS = 4200, MAX_PROMISES = 512 };

static const char *const table_paths[TABLES] = {"/thermo/temperature", "/analysis/array", "/analysis/triangle",
                                                "/particles/trajectory/position"};

/* From disk change `change` on, the file must hold at least so many rows. */
struct promise {
    int change;
    int64_t rows[TABLES];
};

struct run {
    const char *path;
    struct h5md_writer *writer;
    struct h5md_frames frames;
    bool declared[TABLES];
    int handles[TABLES];
    int64_t rows[TABLES];
    struct promise promises[MAX_PROMISES];
    int promise_count;
    struct error error;
};

static void promise(struct run *run)
{
    struct promise *next = &run->promises[run->promise_count];
    run->promise_count += disk.recording;
    assert_true(run->promise_count < MAX_PROMISES);
    next->change = disk.change_count;
    memcpy(next->rows, run->rows, sizeof run->rows);
}

/* Resumes if there is a mark. */
static bool start(struct run *run, const struct h5md_mark *mark)
{
    struct topology topology = sample_topology();
    struct h5md_description description = sample_description(&topology);
    memset(run->declared, 0, sizeof run->declared);
    run->writer = mark ? h5md_writer_resume(run->path, &description, mark, &run->error)
                       : h5md_writer_create(run->path, &description, &run->error);
    topology_clear(&topology);
    return run->writer;
}

static bool declare(struct run *run, int table)
{
    run->declared[table] = true;
    return table == FRAMES
               ? h5md_writer_declare_frames(run->writer, &run->frames, &run->error)
               : h5md_writer_declare_series(run->writer, &sample_series[table], &run->handles[table], &run->error);
}

static bool advance(struct run *run, int count)
{
    for (int i = 0; i < count; i++)
        for (int table = TABLES - 1; table >= 0; table--) {
            if (!run->declared[table])
                continue;
            if (!(table == FRAMES ? sample_append_frame(run->writer, run->rows[table], &run->error)
                                  : sample_append_row(run->writer, run->handles[table], run->rows[table], &run->error)))
                return false;
            run->rows[table]++;
            promise(run);
        }
    return true;
}

static double *read_all(struct hdf5_scope *scope, hid_t group, const char *name, hsize_t rows, size_t *width)
{
    hid_t dataset = hdf5_keep(scope, H5Dopen2(group, name, H5P_DEFAULT));
    hsize_t shape[H5S_MAX_RANK] = {0};
    int rank = hdf5_shape(scope, dataset, shape);
    assert_true(rank > 0 && rows <= MAX_ROWS);
    assert_int_equal(shape[0], rows);
    *width = 1;
    for (int axis = 1; axis < rank; axis++)
        *width *= shape[axis];
    double *values = TS_NEW(double, rows **width);
    assert_true(H5Dread(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0);
    return values;
}

static void check_frames(struct hdf5_scope *scope, hid_t file, const double *positions, hsize_t rows, double scale)
{
    size_t width = 0;
    double *edges = read_all(scope, file, "/particles/trajectory/box/edges/value", rows, &width);
    for (hsize_t row = 0; row < rows; row++) {
        struct frame frame = sample_frame((int64_t)row);
        for (int i = 0; i < 3 * SAMPLE_ATOMS; i++)
            assert_true(positions[row * 3 * SAMPLE_ATOMS + i] == scale * dvec3_at(frame.positions[i / 3], i % 3));
        assert_true(edges[9 * row] == scale * frame.cell.edge[0].x);
        frame_clear(&frame);
    }
    free(edges);
}

/* Every row that the file lists must be right. Returns their count. */
static int64_t check_table(struct hdf5_scope *scope, hid_t file, int table, double scale)
{
    if (!hdf5_exists(file, table_paths[table]))
        return 0;
    hid_t group = hdf5_keep(scope, H5Gopen2(file, table_paths[table], H5P_DEFAULT));
    hsize_t shape[H5S_MAX_RANK] = {0};
    hdf5_shape(scope, hdf5_keep(scope, H5Dopen2(group, "value", H5P_DEFAULT)), shape);
    size_t width = 0, rows = shape[0];
    double *steps = read_all(scope, group, "step", rows, &width), *times = read_all(scope, group, "time", rows, &width);
    double *values = read_all(scope, group, "value", rows, &width);
    for (size_t row = 0; row < rows; row++) {
        assert_true(steps[row] == (double)(SAMPLE_INTERVAL * row) && times[row] == 0.02 * (double)row);
        for (size_t column = 0; table != FRAMES && column < width; column++)
            assert_true(values[row * width + column] ==
                        (table == SAMPLE_TRIANGLE && column > row ? 0 : sample_value((int64_t)row, (int)column)));
    }
    if (table == FRAMES)
        check_frames(scope, file, values, rows, scale);
    free(steps);
    free(times);
    free(values);
    return (int64_t)rows;
}

static void check_file(const struct run *run, const char *path, const int64_t *least, int64_t *found)
{
    struct error error;
    struct hdf5_scope scope = hdf5_begin();
    hid_t file = hdf5_keep(&scope, H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT));
    for (int table = 0; table < TABLES && !scope.failed; table++) {
        found[table] = check_table(&scope, file, table, run->frames.precision > 0 ? 100 : 1);
        assert_true(found[table] >= least[table]);
    }
    assert_ok(hdf5_end(&scope, &error), &error);
}

/* Takes a copy of a killed file one row back, and then three on with every table. */
static void check_resumption(const struct run *killed, int change_count, const int64_t *found)
{
    char *path = memory_format("%s.resumed", killed->path);
    int descriptor = open(path, O_RDWR | O_CREAT | O_TRUNC, 0600);
    for (int change = 0; change < change_count; change++)
        disk_replay(descriptor, &disk.changes[change]);
    close(descriptor);
    struct run run = {.path = path, .frames = killed->frames};
    struct h5md_mark mark = {0};
    for (int table = 0; table < TABLES; table++) {
        run.rows[table] = found[table] - (found[table] > 0);
        if (found[table] > 0)
            *(table == FRAMES ? &mark.frames : &mark.rows[killed->handles[table]]) = run.rows[table];
    }
    bool ok = start(&run, &mark);
    for (int table = 0; table < TABLES; table++)
        ok = ok && declare(&run, table);
    assert_ok(ok && advance(&run, 3) && h5md_writer_close(run.writer, &run.error), &run.error);
    int64_t after[TABLES];
    check_file(&run, path, run.rows, after);
    assert_memory_equal(after, run.rows, sizeof after);
    free(path);
}

/* Replays the recording, from the first promise on judging the file after each change. */
static void check_every_state(const struct run *run, int resume_every)
{
    disk.recording = false;
    char *path = memory_format("%s.replayed", run->path);
    int descriptor = open(path, O_RDWR | O_CREAT | O_TRUNC, 0600), current = -1;
    for (int change = 1; change <= disk.change_count; change++) {
        disk_replay(descriptor, &disk.changes[change - 1]);
        while (current + 1 < run->promise_count && run->promises[current + 1].change <= change)
            current++;
        int64_t found[TABLES];
        if (current >= 0)
            check_file(run, path, run->promises[current].rows, found);
        if (current >= 0 && change % resume_every == 0)
            check_resumption(run, change, found);
    }
    close(descriptor);
    assert_same_bytes(path, run->path); /* Or the recording missed a write. */
    print_message("judged %d states\n", disk.change_count - run->promises[0].change + 1);
    free(path);
    disk_forget();
}

/* 24 compressed frames fill the first node of the chunk index, and the resume goes back to before that. */
static void test_every_kill_leaves_a_valid_file(void **state)
{
    const struct path path = scratch_path(*state, "kill.h5md");
    struct run run = {.path = path.text, .frames = {.precision = 0.01}};
    struct h5md_mark mark;
    int64_t marked[TABLES];
    disk.recording = true;
    bool ok = start(&run, NULL) && declare(&run, FRAMES) && declare(&run, SAMPLE_NUMBER) && advance(&run, 18) &&
              declare(&run, SAMPLE_TRIANGLE) && advance(&run, 2) && h5md_writer_mark(run.writer, &mark, &run.error);
    memcpy(marked, run.rows, sizeof marked);
    ok = ok && declare(&run, SAMPLE_ARRAY) && advance(&run, 4) && h5md_writer_close(run.writer, &run.error);
    memcpy(run.rows, marked, sizeof marked);
    promise(&run);
    ok = ok && start(&run, &mark) && declare(&run, SAMPLE_ARRAY) && declare(&run, FRAMES) && advance(&run, 3);
    assert_ok(ok && h5md_writer_close(run.writer, &run.error), &run.error);
    check_every_state(&run, 23);
}

static void test_frames_can_begin_late(void **state)
{
    const struct path path = scratch_path(*state, "late.h5md");
    struct run run = {.path = path.text, .frames = {.velocities = true, .forces = true}};
    disk.recording = true;
    bool ok = start(&run, NULL) && declare(&run, SAMPLE_NUMBER) && advance(&run, 2) && declare(&run, FRAMES);
    assert_ok(ok && advance(&run, 2) && h5md_writer_close(run.writer, &run.error), &run.error);
    check_every_state(&run, 2);
}

/* 1,400 compressed frames need an index of three levels, and rows of the triangle pass the length of a piece. */
static void test_deep_indices_survive_trimming(void **state)
{
    const struct path path = scratch_path(*state, "deep.h5md");
    struct run run = {.path = path.text, .frames = {.precision = 0.01}};
    assert_ok(start(&run, NULL) && declare(&run, FRAMES) && declare(&run, SAMPLE_ARRAY), &run.error);
    assert_ok(advance(&run, 1200) && declare(&run, SAMPLE_TRIANGLE) && advance(&run, 200), &run.error);
    static const int kept[] = {1366, 1365, 1344, 22, 21, 1, 0};
    for (int i = 0; i <= TS_COUNT(kept); i++) {
        int64_t found[TABLES];
        assert_ok(h5md_writer_close(run.writer, &run.error), &run.error);
        check_file(&run, path.text, run.rows, found);
        assert_memory_equal(found, run.rows, sizeof found);
        if (i == TS_COUNT(kept))
            break;
        struct h5md_mark mark = {.frames = kept[i]};
        run.rows[FRAMES] = run.rows[SAMPLE_ARRAY] = mark.rows[run.handles[SAMPLE_ARRAY]] = kept[i];
        run.rows[SAMPLE_TRIANGLE] = mark.rows[run.handles[SAMPLE_TRIANGLE]] = kept[i] / 10;
        assert_ok(start(&run, &mark) && declare(&run, FRAMES) && declare(&run, SAMPLE_ARRAY), &run.error);
        assert_ok(declare(&run, SAMPLE_TRIANGLE) && advance(&run, 30), &run.error);
    }
}

static void run_until_failure(struct run *run)
{
    unlink(run->path);
    assert_false(start(run, NULL) && declare(run, FRAMES) && advance(run, 400) && declare(run, SAMPLE_ARRAY) &&
                 advance(run, 3000));
    assert_true(!run->writer || !h5md_writer_close(run->writer, &(struct error){""}));
}

static void check_failure(const struct run *run, const char *cause)
{
    int64_t found[TABLES];
    assert_non_null(strstr(run->error.message, cause));
    assert_non_null(strstr(run->error.message, run->path));
    assert_int_equal(access(run->path, F_OK) == 0, run->rows[FRAMES] > 0);
    if (run->rows[FRAMES] > 0)
        check_file(run, run->path, run->rows, found);
}

static void test_a_full_disk_leaves_a_valid_file(void **state)
{
    const struct path path = scratch_path(*state, "full.h5md");
    for (int pages = 1; pages < 100; pages += 3) {
        struct run run = {.path = path.text};
        disk.capacity = 4096 * (uint64_t)pages;
        run_until_failure(&run);
        disk.capacity = 0;
        check_failure(&run, "the disk is full");
    }
}

static void test_a_size_limit_leaves_a_valid_file(void **state)
{
    const struct path path = scratch_path(*state, "limit.h5md");
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    for (rlim_t limit = 10000; limit < 400000; limit += 37000) {
        struct run run = {.path = path.text};
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){limit, usual.rlim_max});
        run_until_failure(&run);
        setrlimit(RLIMIT_FSIZE, &usual);
        check_failure(&run, "size limit");
        assert_true(limit < 200000 || run.rows[FRAMES] >= 400);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_kill_leaves_a_valid_file),   cmocka_unit_test(test_frames_can_begin_late),
        cmocka_unit_test(test_deep_indices_survive_trimming),    cmocka_unit_test(test_a_full_disk_leaves_a_valid_file),
        cmocka_unit_test(test_a_size_limit_leaves_a_valid_file),
    };
    return testing_run(argc, argv, tests, TS_COUNT(tests));
}
