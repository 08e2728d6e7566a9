#include "structure/fixtures.h"

#include "io/gromacs/gromacs.h"

static void assert_vector(struct dvec3 found, struct dvec3 expected, double tolerance)
{
    assert_near(dvec3_length(dvec3_sub(found, expected)), 0, tolerance);
}

static void reads_a_frame(void **state)
{
    const char *path = TS_SOURCE_DIR "/tests/gromacs/files/mixture.gro";
    struct topology names;
    struct frame frame;
    struct error error;
    assert_ok(structure_read_atoms(path, &names, &error), &error);
    assert_ok(gromacs_read_gro(path, &frame, &error), &error);
    assert_int_equal(frame.atom_count, 25);
    assert_int_equal(frame.step, 6250);
    assert_near(frame.time, 12.5, 0);
    assert_string_equal(topology_label(&names, 21).text, "SOL4:HW1 (atom 21)");
    assert_int_equal(names.atoms[21].residue, 3);
    assert_vector(frame.positions[1], dvec3_make(11.25, 10.85, 10.1), 1e-14);
    assert_vector(frame.cell.edge[1], dvec3_make(5, 41, 0), 1e-14);
    assert_vector(frame.cell.edge[2], dvec3_make(-6, 7, 42), 1e-14);
    /* An internal velocity of 1 is 1 Å in 48.88821 fs. */
    assert_vector(dvec3_scale(frame.velocities[0], 100 / 48.88821), dvec3_make(0.8415, 0.9093, 0.1411), 1e-14);
    topology_clear(&names);
    frame_clear(&frame);
}

static void blank_title_wide_columns_and_overflow(void **state)
{
    struct path path = write_scratch(*state, "wide.gro",
                                     "\r\n2\r\n"
                                     "99999SOL     OW99999-100.12345-200.00001   3.50000\r\n"
                                     "*****SOL    HW1*****   0.10000   0.20000   0.30000\r\n"
                                     "0 0 0");
    struct topology names;
    struct frame frame;
    struct error error;
    assert_ok(structure_read_atoms(path.text, &names, &error), &error);
    assert_ok(gromacs_read_gro(path.text, &frame, &error), &error);
    assert_vector(frame.positions[0], dvec3_make(-1001.2345, -2000.0001, 35), 1e-12);
    assert_int_equal(names.atoms[1].residue, 1);
    assert_null(frame.velocities);
    assert_int_equal(cell_periodic_axes(&frame.cell), 0);
    topology_clear(&names);
    frame_clear(&frame);
}

#define ATOM "    1SOL     OW    1   0.126   1.624   1.679\n"

#define MOVING_ATOM "    2SOL     OW    2   1.126   1.624   1.679  0.0000  0.5000  0.0000\n"

static void an_atom_at_rest_may_come_first(void **state)
{
    struct frame frame;
    struct error error;
    struct path path = write_scratch(*state, "joined.gro", "title\n2\n" ATOM MOVING_ATOM "2 2 2\n");
    assert_ok(gromacs_read_gro(path.text, &frame, &error), &error);
    assert_non_null(frame.velocities);
    assert_vector(frame.velocities[0], dvec3_make(0, 0, 0), 0);
    assert_vector(dvec3_scale(frame.velocities[1], 100 / 48.88821), dvec3_make(0, 0.5, 0), 1e-14);
    frame_clear(&frame);
}

static void reads_every_frame(void **state)
{
    struct frame_list list;
    struct error error;
    struct path path = write_scratch(*state, "frames.gro",
                                     "t= 0 step= 0\n1\n" ATOM "2 2 2\nt= 4.5 step= 900\n1\n" MOVING_ATOM "3 2 2\n\n");
    assert_ok(structure_read_frames(path.text, &list, &error), &error);
    assert_true(list.count == 2 && !list.broken && list.frames[1].step == 900 && list.frames[1].time == 4.5);
    assert_near(list.frames[1].positions[0].x, 11.26, 1e-14);
    assert_near(list.frames[1].cell.edge[0].x, 30, 0);
    frame_list_clear(&list);
}

static void mistakes_are_named(void **state)
{
    static const char *const cases[][2] = {
        {"title\n" ATOM "2 2 2\n", ":2: the atom count, on the line after the title, is \"1SOL\""},
        {"title\n900\n" ATOM "2 2 2\n", ":2: the file cannot hold 900 atoms"},
        {"title\n2\n" ATOM "2 2 2\n", ":4: a coordinate is missing. Is the atom count"},
        {"title\n1\n" ATOM ATOM "2 2 2\n", ":4: expected the box"},
        {"title\n1\n" ATOM, "expected the box"},
        {"title\n1\n1 SOL OW 1 0.126 1.624 1.679\n2 2 2\n", ":3: expected x, y and z"},
        {"title\n2\n" ATOM "    1SOL     OW    1    0.126   1.624   1.679\n2 2 2\n", ":4: \"0.12\" is out of line"},
    };
    for (int i = 0; i < TS_COUNT(cases); i++) {
        struct frame frame;
        struct error error;
        struct path path = write_scratch(*state, "bad.gro", cases[i][0]);
        assert_refused(gromacs_read_gro(path.text, &frame, &error), &error, cases[i][1]);
        assert_null(frame.positions);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_a_frame),
        cmocka_unit_test(blank_title_wide_columns_and_overflow),
        cmocka_unit_test(an_atom_at_rest_may_come_first),
        cmocka_unit_test(reads_every_frame),
        cmocka_unit_test(mistakes_are_named),
    };
    return testing_run(argc, argv, tests, TS_COUNT(tests));
}
