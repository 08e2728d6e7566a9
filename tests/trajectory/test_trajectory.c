/* Writing and reading each format, several files as one, and what bad files are told. */
#include "base/memory.h"
#include "io/text.h"
#include "io/trajectory/h5md_contents.h"
#include "io/trajectory/h5md_units.h"
#include "io/trajectory/trajectory.h"
#include "support/scratch.h"
#include "trajectory/recording_disk.h"
#include "trajectory/sample_run.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

/* float32 rounds a number below 32 by 1e-6, and XTC rounds again in nm. */
static const double single_precision = 4e-6;

static struct trajectory_layout sample_layout(const char *path)
{
    return (struct trajectory_layout){.format = trajectory_format_of(path),
                                      .atom_count = SAMPLE_ATOMS,
                                      .cell = true,
                                      .interval = SAMPLE_INTERVAL,
                                      .timestep = 2};
}

static bool append_frames(struct trajectory_writer *writer, int first, int count, struct error *error)
{
    bool ok = writer;
    for (int index = first; ok && index < first + count; index++) {
        struct frame frame = sample_frame(index);
        ok = trajectory_writer_append(writer, &frame, error);
        frame_clear(&frame);
    }
    return trajectory_writer_close(writer, error) && ok;
}

static void write_h5md(const char *path, const struct h5md_description *description, double precision, int first,
                       int count)
{
    struct error error;
    struct h5md_writer *writer = h5md_writer_create(path, description, &error);
    bool ok = writer && h5md_writer_declare_frames(writer, &(struct h5md_frames){precision, true, true}, &error);
    for (int index = first; ok && index < first + count; index++)
        ok = sample_append_frame(writer, index, &error);
    assert_ok(ok && h5md_writer_close(writer, &error), &error);
}

static void write_sample(const char *path, int first, int count)
{
    struct error error;
    struct trajectory_layout layout = sample_layout(path);
    struct topology topology = sample_topology();
    struct h5md_description description = sample_description(&topology);
    if (layout.format == TRAJECTORY_H5MD)
        write_h5md(path, &description, 0, first, count);
    else
        assert_ok(append_frames(trajectory_writer_create(path, &layout, &error), first, count, &error), &error);
    topology_clear(&topology);
}

static void assert_vectors_near(const struct dvec3 *found, const struct dvec3 *expected, int count, double tolerance)
{
    assert_non_null(found);
    for (int i = 0; i < 3 * count; i++)
        assert_near(dvec3_at(found[i / 3], i % 3), dvec3_at(expected[i / 3], i % 3), tolerance);
}

static void assert_sample(struct trajectory *trajectory, int64_t index, int64_t sample, bool motion)
{
    struct error error;
    struct frame frame = {0}, expected = sample_frame(sample);
    assert_ok(trajectory_read(trajectory, index, &frame, &error), &error);
    assert_int_equal(frame.step, expected.step);
    assert_near(frame.time, expected.time, single_precision);
    assert_vectors_near(frame.cell.edge, expected.cell.edge, 3, single_precision);
    assert_vectors_near(frame.positions, expected.positions, SAMPLE_ATOMS, single_precision);
    if (motion) {
        assert_vectors_near(frame.velocities, expected.velocities, SAMPLE_ATOMS, single_precision);
        assert_vectors_near(frame.forces, expected.forces, SAMPLE_ATOMS, single_precision);
    } else {
        assert_null(frame.velocities);
    }
    frame_clear(&frame);
    frame_clear(&expected);
}

static struct trajectory *open_one(char *path, struct frame_range range)
{
    struct error error;
    struct trajectory *trajectory = trajectory_open(&path, 1, range, &error);
    assert_ok(trajectory, &error);
    return trajectory;
}

static void assert_message(const struct error *error, const char *words)
{
    if (!strstr(error->message, words))
        fail_msg("\"%s\" lacks \"%s\"", error->message, words);
}

static void assert_refused(char *path, const char *words)
{
    struct error error;
    assert_null(trajectory_open(&path, 1, ALL_FRAMES, &error));
    assert_message(&error, path);
    assert_message(&error, words);
}

static off_t file_size(const char *path)
{
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    return status.st_size;
}

static void overwrite(const char *path, long offset, const void *bytes, size_t size)
{
    FILE *file = fopen(path, "r+");
    assert_true(file && !fseek(file, offset, SEEK_SET) && fwrite(bytes, size, 1, file) && !fclose(file));
}

static void test_files_are_read_as_one(void **state)
{
    struct path names[] = {scratch_path(*state, "a.dcd"), scratch_path(*state, "none.dcd"),
                           scratch_path(*state, "b.XTC"), scratch_path(*state, "c.h5md")};
    char *paths[] = {names[0].text, names[1].text, names[2].text, names[3].text};
    write_sample(paths[0], 0, 4);
    write_sample(paths[1], 0, 0);
    write_sample(paths[2], 4, 3);
    write_sample(paths[3], 7, 5);
    struct error error;
    struct trajectory *trajectory = trajectory_open(paths, 4, (struct frame_range){1, 10, 2}, &error);
    assert_ok(trajectory, &error);
    assert_int_equal(trajectory_frame_count(trajectory), 5);
    assert_false(trajectory_has_topology(trajectory));
    static const int order[] = {4, 0, 2, 1, 3, 3, 0};
    for (int i = 0; i < TS_COUNT(order); i++)
        assert_sample(trajectory, order[i], 1 + 2 * order[i], false);
    trajectory_close(trajectory);
    assert_null(trajectory_open(paths, 4, (struct frame_range){12, -1, 1}, &error));
    assert_message(&error, "there are 12");
}

static void test_gzipped_files_are_read(void **state)
{
    struct path plain = scratch_path(*state, "plain.xtc"), zipped = scratch_path(*state, "zipped.xtc.gz");
    write_sample(plain.text, 0, 3);
    size_t size = 0;
    char *bytes = file_read(plain.text, &size, &(struct error){""});
    gzFile file = gzopen(zipped.text, "wb");
    assert_true(gzwrite(file, bytes, size) > 0 && gzclose(file) == Z_OK);
    free(bytes);
    struct trajectory *trajectory = open_one(zipped.text, ALL_FRAMES);
    assert_sample(trajectory, 2, 2, false);
    trajectory_close(trajectory);
    assert_int_equal(truncate(zipped.text, file_size(zipped.text) - 20), 0);
    assert_refused(zipped.text, "damaged or cut off");
}

static void test_cut_files_name_the_remedy_and_resume(void **state)
{
    static const char *const endings[][2] = {{"cut.dcd", "whole.dcd"}, {"cut.xtc", "whole.xtc"}};
    for (int i = 0; i < TS_COUNT(endings); i++) {
        struct path cut = scratch_path(*state, endings[i][0]), whole = scratch_path(*state, endings[i][1]);
        write_sample(cut.text, 3, 5);
        write_sample(whole.text, 3, 6);
        assert_int_equal(truncate(cut.text, file_size(cut.text) - 9), 0);
        assert_refused(cut.text, "cut off in its frame 4; --last 3");
        trajectory_close(open_one(cut.text, (struct frame_range){0, 3, 1}));

        struct error error;
        struct trajectory_layout layout = sample_layout(cut.text), fewer = layout;
        fewer.atom_count--;
        assert_null(trajectory_writer_resume(cut.text, &fewer, 1, &error));
        assert_message(&error, "it holds 12 atoms");
        assert_null(trajectory_writer_resume(cut.text, &layout, 5, &error));
        assert_message(&error, "it has 4 frames where the checkpoint records 5");
        assert_ok(append_frames(trajectory_writer_resume(cut.text, &layout, 1, &error), 4, 5, &error), &error);
        assert_same_bytes(cut.text, whole.text);
    }
    struct path h5md = scratch_path(*state, "cut.h5md");
    write_sample(h5md.text, 0, 2);
    assert_int_equal(truncate(h5md.text, file_size(h5md.text) - 9), 0);
    assert_refused(h5md.text, "cut off");
}

static void test_a_frame_that_does_not_fit_is_taken_back(void **state)
{
    static const char *const names[] = {"full.dcd", "full.xtc"};
    for (int i = 0; i < TS_COUNT(names); i++) {
        struct error error;
        struct path path = scratch_path(*state, names[i]);
        struct trajectory_layout layout = sample_layout(path.text);
        disk.capacity = 4096;
        assert_false(append_frames(trajectory_writer_create(path.text, &layout, &error), 0, 100, &error));
        disk.capacity = 0;
        assert_message(&error, "the disk is full");
        struct trajectory *trajectory = open_one(path.text, ALL_FRAMES);
        assert_sample(trajectory, trajectory_frame_count(trajectory) - 1, trajectory_frame_count(trajectory) - 1,
                      false);
        trajectory_close(trajectory);
    }
}

static void test_false_headers_are_refused(void **state)
{
    enum { DCD_ATOMS_AT = 268, XTC_ATOMS_AT = 4, XTC_ATOMS_AGAIN_AT = 52 };
    struct path dcd = scratch_path(*state, "false.dcd"), xtc = scratch_path(*state, "false.xtc");
    assert_refused(dcd.text, "No such file");
    write_sample(dcd.text, 0, 2);
    overwrite(dcd.text, DCD_ATOMS_AT, &(int32_t){2000000000}, 4);
    assert_refused(dcd.text, "claims 2000000000 atoms");
    overwrite(dcd.text, 4, "WORD", 4);
    assert_refused(dcd.text, "does not start as a DCD file");
    write_sample(xtc.text, 0, 2);
    overwrite(xtc.text, XTC_ATOMS_AT, "\x70\0\0\0", 4);
    assert_refused(xtc.text, "claims both");
    overwrite(xtc.text, XTC_ATOMS_AGAIN_AT, "\x70\0\0\0", 4);
    assert_refused(xtc.text, "more than its");
    assert_int_equal(truncate(xtc.text, 0), 0);
    assert_refused(xtc.text, "empty");
}

static void test_other_atom_counts_are_refused(void **state)
{
    struct error error;
    struct path all = scratch_path(*state, "all.dcd"), some = scratch_path(*state, "some.xtc");
    struct trajectory_layout layout = {.format = TRAJECTORY_XTC, .atom_count = 2, .atoms = (const int[]){3, 7}};
    write_sample(all.text, 0, 1);
    assert_ok(append_frames(trajectory_writer_create(some.text, &layout, &error), 0, 1, &error), &error);
    assert_null(trajectory_open((char *[]){all.text, some.text}, 2, ALL_FRAMES, &error));
    assert_message(&error, "some.xtc has 2 atoms, but");
    struct frame frame = {0};
    struct trajectory *trajectory = open_one(some.text, ALL_FRAMES);
    assert_ok(trajectory_read(trajectory, 0, &frame, &error), &error);
    assert_near(frame.positions[1].x, 8, single_precision);
    frame_clear(&frame);
    trajectory_close(trajectory);
}

/* Writes one frame and reads it back in its place. */
static bool pass_through(char *path, const struct trajectory_layout *layout, struct frame *frame, struct error *error)
{
    struct trajectory_writer *writer = trajectory_writer_create(path, layout, error);
    bool written = writer && trajectory_writer_append(writer, frame, error);
    if (!trajectory_writer_close(writer, error) || !written)
        return false;
    struct trajectory *trajectory = open_one(path, ALL_FRAMES);
    bool ok = trajectory_read(trajectory, 0, frame, error);
    trajectory_close(trajectory);
    return ok;
}

static void test_dcd_keeps_the_images_of_any_cell(void **state)
{
    struct error error;
    struct path path = scratch_path(*state, "turned.dcd");
    struct trajectory_layout layout = sample_layout(path.text);
    struct frame frame = sample_frame(3), original = sample_frame(3);
    frame.cell = original.cell = (struct cell){.edge = {{1, 7, 2}, {8, -1, 1}, {1, 2, 9}}}; /* Left-handed. */
    assert_ok(pass_through(path.text, &layout, &frame, &error), &error);
    for (int i = 1; i < SAMPLE_ATOMS; i++) {
        struct dvec3 found = dvec3_sub(frame.positions[i], frame.positions[0]);
        struct dvec3 expected = dvec3_sub(original.positions[i], original.positions[0]);
        assert_near(dvec3_length(cell_nearest_image(&frame.cell, found)),
                    dvec3_length(cell_nearest_image(&original.cell, expected)), single_precision);
    }
    frame.positions[5].y = NAN;
    assert_false(pass_through(path.text, &(struct trajectory_layout){.format = TRAJECTORY_DCD, .atom_count = 12},
                              &frame, &error));
    assert_message(&error, "frame 0: the position of atom");
    frame_clear(&frame);
    frame_clear(&original);
}

/* The spreads reach each way of storing an anchor: 32, 64 and more bits joined, and each number alone. */
static void test_xtc_rounds_to_its_precision(void **state)
{
    enum { ATOMS = 3000 };
    static const double spreads[] = {0, 8, 300, 1e5, 1e7};
    struct error error;
    struct path path = scratch_path(*state, "packed.xtc");
    struct trajectory_layout layout = {.format = TRAJECTORY_XTC, .atom_count = ATOMS};
    unsigned short seed[3] = {1, 2, 3};
    for (int i = 0; i < TS_COUNT(spreads); i++) {
        struct frame frame = {.atom_count = ATOMS, .positions = TS_NEW(struct dvec3, ATOMS)};
        for (int atom = 0; atom < ATOMS; atom++) {
            bool bonded = atom % (atom < ATOMS / 2 ? 20 : 3) != 0;
            struct dvec3 shift = {erand48(seed) - 0.5, erand48(seed) - 0.5, erand48(seed) - 0.5};
            frame.positions[atom] = bonded ? dvec3_add_scaled(frame.positions[atom - 1], fmin(spreads[i], 2), shift)
                                           : dvec3_scale(shift, spreads[i]);
        }
        struct dvec3 *original = memory_duplicate(frame.positions, ATOMS, sizeof *original);
        assert_ok(pass_through(path.text, &layout, &frame, &error), &error);
        assert_vectors_near(frame.positions, original, ATOMS, 0.005 + 1e-15 * spreads[i]);
        frame.positions[7].z = 2e7;
        assert_false(pass_through(path.text, &layout, &frame, &error));
        assert_message(&error, "atom 7 lies at 2e+07");
        free(original);
        frame_clear(&frame);
    }
}

static void test_h5md_rounds_to_its_precision(void **state)
{
    static const double precisions[] = {0.001, 0.01, 0.07};
    struct path path = scratch_path(*state, "rounded.h5md");
    struct h5md_description description = sample_description(NULL);
    for (int i = 0; i < TS_COUNT(precisions); i++) {
        struct error error;
        struct frame frame = sample_frame(1), found = {0};
        for (int atom = 0; atom < SAMPLE_ATOMS; atom++)
            frame.positions[atom] = dvec3_make(sqrt(atom), -log(atom + 1), 30 * sin(atom));
        struct h5md_writer *writer = h5md_writer_create(path.text, &description, &error);
        assert_ok(writer &&
                      h5md_writer_declare_frames(writer, &(struct h5md_frames){.precision = precisions[i]}, &error) &&
                      h5md_writer_append_frame(writer, &frame, &error) && h5md_writer_close(writer, &error),
                  &error);
        struct trajectory *trajectory = open_one(path.text, ALL_FRAMES);
        assert_ok(trajectory_read(trajectory, 0, &found, &error), &error);
        assert_vectors_near(found.positions, frame.positions, SAMPLE_ATOMS, precisions[i] / 2);
        assert_vectors_near(found.cell.edge, frame.cell.edge, 3, 1e-12);
        trajectory_close(trajectory);
        frame_clear(&frame);
        frame_clear(&found);
    }
}

static void test_h5md_describes_a_selection_of_copies(void **state)
{
    struct error error;
    struct path path = scratch_path(*state, "selected.h5md");
    struct topology half = sample_topology(), found;
    half.atom_count /= 2;
    half.bond_count /= 2;
    struct h5md_description description = sample_description(&half);
    description.selection = (const int[]){0, 2, 9, 10, 11};
    description.selection_count = 5;
    write_h5md(path.text, &description, 0, 0, 1);
    struct trajectory *trajectory = open_one(path.text, ALL_FRAMES);
    assert_ok(trajectory_topology(trajectory, &found, &error), &error);
    assert_int_equal(found.atom_count, 5);
    assert_string_equal(found.atoms[1].name, "H2");
    assert_int_equal(found.atoms[2].residue, 1);
    assert_int_equal(found.atoms[2].residue_id, 51);
    assert_int_equal(found.bond_count, 3);
    assert_memory_equal(found.bonds[2].atoms, ((int[]){2, 4}), 2 * sizeof(int));
    struct frame frame = {0};
    assert_ok(trajectory_read(trajectory, 0, &frame, &error), &error);
    assert_near(frame.positions[2].x, 10, 0);
    frame_clear(&frame);
    trajectory_close(trajectory);
    topology_clear(&half);
    topology_clear(&found);
}

static void test_h5md_is_continued_only_as_it_was(void **state)
{
    struct error error;
    struct path path = scratch_path(*state, "strict.h5md");
    write_sample(path.text, 0, 2);
    struct h5md_description description = sample_description(NULL), fewer = description;
    fewer.atom_count = 6;
    assert_null(h5md_writer_resume(path.text, &fewer, &(struct h5md_mark){.frames = 1}, &error));
    assert_message(&error, "it holds 12 atoms, not 6");
    assert_null(h5md_writer_resume(path.text, &description, &(struct h5md_mark){.frames = 3}, &error));
    assert_message(&error, "it has 2 entries where the checkpoint records 3");
    assert_null(h5md_writer_resume(path.text, &description, &(struct h5md_mark){.rows = {1}}, &error));
    assert_message(&error, "it lacks a series");

    struct h5md_writer *writer = h5md_writer_resume(path.text, &description, &(struct h5md_mark){.frames = 2}, &error);
    assert_ok(writer, &error);
    assert_false(h5md_writer_declare_frames(writer, &(struct h5md_frames){.precision = 0.01}, &error));
    assert_message(&error, "cannot go on with positions of precision 0.01");
    int handle = 0;
    assert_false(h5md_writer_declare_series(writer, &(struct h5md_series){.name = "a/b"}, &handle, &error));
    for (int i = 0; i <= H5MD_MAX_SERIES; i++) {
        char name[H5MD_MAX_NAME + 1];
        snprintf(name, sizeof name, "%0*d", H5MD_MAX_NAME, i);
        assert_int_equal(h5md_writer_declare_series(writer, &(struct h5md_series){.name = name}, &handle, &error),
                         i < H5MD_MAX_SERIES);
    }
    assert_message(&error, "at most 48 series");
    assert_ok(h5md_writer_close(writer, &error), &error);
}

static void assert_sample_series(const struct h5md_contents *contents, int which, int64_t width)
{
    struct error error;
    const struct stored_series *series =
        h5md_contents_find(contents, sample_series[which].section, sample_series[which].name);
    assert_true(series && series->rows == 3 && series->width == width);
    assert_int_equal(series->triangular, sample_series[which].triangular);
    double *values = h5md_contents_values(contents, series, (struct row_range){0, 2, 2}, &error);
    assert_ok(values, &error);
    assert_near(values[2 * width - 1], sample_value(2, (int)width - 1), 0);
    free(values);
}

/* `sample_writer FILE 3` made this file when format version 1 was new. It must never be made again. */
static void test_format_version_1_opens(void **state)
{
    struct error error;
    char path[] = TS_SOURCE_DIR "/tests/trajectory/files/version_1.h5md";
    struct trajectory *trajectory = open_one(path, ALL_FRAMES);
    trajectory_read_motion(trajectory);
    assert_sample(trajectory, 2, 2, true);
    struct topology found, expected = sample_topology();
    assert_ok(trajectory_topology(trajectory, &found, &error), &error);
    assert_true(found.atom_count == SAMPLE_ATOMS && found.bond_count == expected.bond_count);
    for (int i = 0; i < SAMPLE_ATOMS; i++) {
        const struct atom *one = &found.atoms[i], *other = &expected.atoms[i];
        assert_string_equal(topology_label(&found, i).text, topology_label(&expected, i).text);
        assert_string_equal(one->type, other->type);
        assert_true(one->mass == other->mass && one->charge == other->charge && one->element == other->element);
    }
    trajectory_close(trajectory);
    topology_clear(&found);
    topology_clear(&expected);

    struct h5md_contents contents;
    assert_ok(h5md_contents_open(&contents, path, &error), &error);
    assert_true(contents.version == 1 && contents.seed == 12345);
    assert_string_equal(contents.deck, sample_description(NULL).deck);
    assert_sample_series(&contents, SAMPLE_NUMBER, 1);
    assert_sample_series(&contents, SAMPLE_ARRAY, 6);
    assert_sample_series(&contents, SAMPLE_TRIANGLE, 3);
    h5md_contents_close(&contents);
}

static void test_units(void **state)
{
    static const struct {
        const char *unit;
        double factor;
    } known[] = {{"", 1}, {"0.001 nm", 0.01}, {"nm ps-1", 10}, {"Angstrom/fs", 1000}, {"kJ/(mol*nm)", 1 / 41.84}};
    static const char *const unknown[] = {"furlong", "nm-", "0 nm", "1e999", "nm^x", "-"};
    double factor = 0;
    for (int i = 0; i < TS_COUNT(known); i++) {
        assert_true(h5md_unit_factor(known[i].unit, &factor));
        assert_near(factor / known[i].factor, 1, 1e-15);
    }
    for (int i = 0; i < TS_COUNT(unknown); i++)
        assert_false(h5md_unit_factor(unknown[i], &factor));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_files_are_read_as_one),
        cmocka_unit_test(test_gzipped_files_are_read),
        cmocka_unit_test(test_cut_files_name_the_remedy_and_resume),
        cmocka_unit_test(test_a_frame_that_does_not_fit_is_taken_back),
        cmocka_unit_test(test_false_headers_are_refused),
        cmocka_unit_test(test_other_atom_counts_are_refused),
        cmocka_unit_test(test_dcd_keeps_the_images_of_any_cell),
        cmocka_unit_test(test_xtc_rounds_to_its_precision),
        cmocka_unit_test(test_h5md_rounds_to_its_precision),
        cmocka_unit_test(test_h5md_describes_a_selection_of_copies),
        cmocka_unit_test(test_h5md_is_continued_only_as_it_was),
        cmocka_unit_test(test_format_version_1_opens),
        cmocka_unit_test(test_units),
    };
    return testing_run(argc, argv, tests, TS_COUNT(tests));
}
