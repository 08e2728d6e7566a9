#include "structure/fixtures.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* No file here has more atoms than small.pdb. */
static bool read_any(const char *path, struct pdb *pdb, struct error *error)
{
    return pdb_read_leading(path, 12, pdb, error);
}

static struct pdb read_ok(const char *path)
{
    struct pdb pdb;
    struct error error;
    assert_ok(read_any(path, &pdb, &error), &error);
    return pdb;
}

static void reads_pdb_however_it_is_spaced(void **state)
{
    static const char *const edits[][2] = {
        {"ATOM  ", "HETATM"},    {"\n", "\r\n\r\n"},
        {"ATOM    ", "ATOM\t"},  {"ATOM  ", "ATOM   "},
        {"ATOM     ", "ATOM\t"}, {"  1.00  1.00      ", " 1.0 1 "},
        {"LIG\n", "LIG\nTER\n"}, {"END\n", "END\nATOM of a second frame\n"},
    };
    for (int i = 0; i < TS_COUNT(edits); i++) {
        /* Coordinates that touch can be read only in their columns. */
        struct path apart = edited(state, "small.pdb", "-100.125 200.250-300.500", "  -1.125   2.250  -3.500");
        struct pdb pdb = read_ok(edited(state, apart.text, edits[i][0], edits[i][1]).text);
        assert_int_equal(pdb.frame.atom_count, 12);
        assert_string_equal(topology_label(&pdb.topology, 2).text, "LIG:MOL52A:N (atom 2)");
        assert_string_equal(topology_label(&pdb.topology, 7).text, "WAT:TIP41:OH2 (atom 7)");
        assert_int_equal(pdb.topology.atoms[11].element, 11);
        assert_near(pdb_value(&pdb, PDB_Z, 11), -3.5, 0);
        assert_near(pdb_value(&pdb, PDB_OCCUPANCY, 2), 1, 0);
        assert_near(pdb_value(&pdb, PDB_BETA, 7), 2, 0);
        assert_near(pdb.frame.cell.edge[1].x, 15.5, 1e-12);
        assert_int_equal(pdb.topology.bond_count, 2);
        pdb_clear(&pdb);
    }
}

static void counts_on_past_overflowed_numbers(void **state)
{
    static const char *const styles[][2] = {
        {"2710 ", "2711 "}, {"   0 ", "   1 "}, {"A000 ", "A001 "}, {"**** ", "**** "}, {"10000", "10001"}};
    for (int style = 0; style < TS_COUNT(styles); style++) {
        char text[600] = "";
        for (int atom = 0; atom < 6; atom++)
            snprintf(text + strlen(text), sizeof text - strlen(text),
                     "ATOM  ***** %s  HOH  %s      1.000   2.000   3.000\n", atom % 2 ? " H1" : " O ",
                     atom < 2 ? "9999 " : styles[style][atom / 2 - 1]);
        struct pdb pdb = read_ok(write_scratch(*state, "large.pdb", text).text);
        for (int atom = 0; atom < 6; atom++) {
            assert_int_equal(pdb.topology.atoms[atom].residue, atom / 2);
            assert_int_equal(pdb.topology.atoms[atom].residue_id, 9999 + atom / 2);
        }
        pdb_clear(&pdb);
    }
}

static void refuses_bad_pdb_files(void **state)
{
    struct pdb pdb;
    struct error error;
    enum pdb_column column = PDB_X;
    assert_refused(pdb_read_matching("small.pdb", 13, &pdb, &error), &error, "has 12 atoms, but the structure has 13");
    assert_refused(read_any(edited(state, "small.pdb", " 200.250", "********").text, &pdb, &error), &error,
                   "small.pdb:13");
    assert_refused(read_any(edited(state, "small.pdb", "  5.50", "  5,50").text, &pdb, &error), &error,
                   "the occupancy is \"5,50\"");
    assert_refused(read_any("small.psf", &pdb, &error), &error, "no ATOM");
    assert_refused(pdb_column_from_name("Q", &column, &error), &error, "X, Y, Z, O or B");
    assert_true(pdb_column_from_name("b", &column, &error) && column == PDB_BETA);
}

static struct path ion_after(void **state, const char *start)
{
    static const char ion[] = "HETATM    1 NA    NA     1       1.000   2.000   3.000";
    char text[300];
    snprintf(text, sizeof text, "%s\n%s%s\n", ion, start, ion);
    return write_scratch(*state, "ions.pdb", text);
}

static void loses_no_atom_behind_other_text(void **state)
{
    static const char *const junk[] = {
        "\033[0m",      "12:", "Ions.pdb:",
        "\xEF\xBB\xBF", "> ",  "TER",
        "TER   ",       "x",   "ATOM      2  O   HOH     2       4.000   5.000   6.000  1.00  0.00"};
    static const char *const comments[] = {"REMARK ", "REMARK", "TITLE     ", "#", "! "};
    struct pdb pdb;
    struct error error;
    for (int i = 0; i < TS_COUNT(junk); i++)
        assert_refused(read_any(ion_after(state, junk[i]).text, &pdb, &error), &error, "ions.pdb:2: an atom's record");
    struct path coloured = edited(state, "small.pdb", "ATOM", "\033[01;31mATOM\033[m");
    assert_refused(structure_read_frame(coloured.text, &pdb.frame, &error), &error, "colour codes");
    for (int i = 0; i < TS_COUNT(comments); i++) {
        pdb = read_ok(ion_after(state, comments[i]).text);
        assert_int_equal(pdb.frame.atom_count, 1);
        pdb_clear(&pdb);
    }
}

static void writes_pdb_files_that_read_back(void **state)
{
    struct pdb pdb = read_ok("small.pdb");
    struct path path = scratch_path(*state, "written.pdb");
    struct error error;
    assert_ok(pdb_write(path.text, &pdb.topology, &pdb.frame.cell, pdb.frame.positions, 12, 100, &error), &error);
    struct pdb again = read_ok(path.text);
    for (int atom = 0; atom < 12; atom++) {
        assert_string_equal(topology_label(&again.topology, atom).text, topology_label(&pdb.topology, atom).text);
        assert_near(dvec3_length(dvec3_add_scaled(again.frame.positions[atom], -100, pdb.frame.positions[atom])), 0,
                    1e-10);
    }
    assert_near(cell_volume(&again.frame.cell), cell_volume(&pdb.frame.cell), 0);
    assert_refused(pdb_write(path.text, &pdb.topology, NULL, pdb.frame.positions, 12, 1e6, &error), &error,
                   "do not fit");
    pdb_clear(&again);
    pdb_clear(&pdb);
}

static void reads_and_writes_binary_vectors(void **state)
{
    struct dvec3 *vectors = NULL, *again = NULL;
    struct error error;
    int count = 0;
    assert_ok(namd_read_vectors("small.coor", 12, &vectors, &count, &error), &error);
    struct path path = scratch_path(*state, "written.coor");
    assert_ok(namd_write_vectors(path.text, vectors, count, &error), &error);
    assert_ok(namd_read_vectors(path.text, 0, &again, &count, &error), &error);
    assert_memory_equal(again, vectors, 12 * sizeof *vectors);
    free(again);
    assert_refused(namd_read_vectors(path.text, 11, &again, &count, &error), &error, "has 12 atoms");
    assert_refused(namd_read_vectors("small.pdb", 12, &again, &count, &error), &error, "PDB text");
    assert_refused(namd_write_vectors("/dev/full", vectors, 12, &error), &error, "No space left");
    vectors[3].y = NAN;
    assert_ok(namd_write_vectors(path.text, vectors, 12, &error), &error);
    assert_refused(namd_read_vectors(path.text, 12, &again, &count, &error), &error, "atom 3 are not finite");
    free(vectors);
}

static void reads_the_other_byte_order(void **state)
{
    const unsigned char big_endian[28] = {0, 0, 0, 1, 0x3F, 0xF0, [20] = 0xC0};
    struct path path = scratch_path(*state, "swapped.coor");
    FILE *file = fopen(path.text, "wb");
    TS_REQUIRE(file && fwrite(big_endian, sizeof big_endian, 1, file) == 1 && fclose(file) == 0);
    struct frame frame;
    struct error error;
    assert_ok(structure_read_frame(path.text, &frame, &error), &error);
    assert_true(frame.atom_count == 1 && frame.positions[0].x == 1 && frame.positions[0].z == -2);
    frame_clear(&frame);
}

static void reads_and_writes_xsc_files(void **state)
{
    struct extended_system extended, again = {0};
    struct error error;
    assert_ok(xsc_read("small.xsc", &extended, &error), &error);
    assert_true(extended.step == 5000000000 && extended.cell.edge[1].x == 1.5 && extended.cell.origin.z == 3);
    assert_true(extended.has_strain_rate && extended.strain_rate.x == -1e-5);
    extended.cell.edge[0] = dvec3_make(0, 0, 0);
    extended.cell.edge[2].z = 100.0 / 3;
    struct path path = scratch_path(*state, "written.xsc");
    assert_ok(xsc_write(path.text, &extended, &error) && xsc_read(path.text, &again, &error), &error);
    assert_memory_equal(&again.cell, &extended.cell, sizeof again.cell);
    assert_true(again.step == extended.step && again.strain_rate.z == 3e-5);
    extended.has_strain_rate = false;
    char *labels = xsc_format_labels(&extended);
    assert_string_equal(labels, "#$LABELS step b_x b_y b_z c_x c_y c_z o_x o_y o_z\n");
    free(labels);
    assert_refused(xsc_read(edited(state, "small.xsc", " 0 0 0\n", "").text, &again, &error), &error,
                   "16 numbers for 19 labels");
}

static void tells_formats_apart_by_content(void **state)
{
    static const char *const topologies[] = {"small.psf", "small.prmtop", "small.pdb"};
    static const char *const frames[] = {"small.pdb", "small.rst7", "small.ncrst", "small.coor"};
    struct topology topology;
    struct frame frame;
    struct error error;
    for (int i = 0; i < TS_COUNT(topologies); i++) {
        struct path misnamed = scratch_path(*state, "system.top");
        assert_int_equal(rename(edited(state, topologies[i], "\n", "\n").text, misnamed.text), 0);
        assert_ok(structure_read_atoms(misnamed.text, &topology, &error), &error);
        assert_true(topology.atom_count == 12 && topology.bond_count > 0 && topology.atoms[4].element == 17);
        topology_clear(&topology);
    }
    for (int i = 0; i < TS_COUNT(frames); i++) {
        assert_ok(structure_read_frame(frames[i], &frame, &error), &error);
        assert_near(frame.positions[11].y, 200.25, 0);
        frame_clear(&frame);
    }
    struct path gro =
        write_scratch(*state, "ion.gro", "ATOM in a title\n1\n    1NA      NA    1   0.100   0.200   0.300\n 3 3 3\n");
    assert_ok(structure_read_atoms(gro.text, &topology, &error), &error);
    assert_int_equal(topology.atoms[0].element, 11);
    topology_clear(&topology);
    assert_refused(structure_read_atoms("small.rst7", &topology, &error), &error, "names no atoms");
    assert_refused(structure_read_frame("small.psf", &frame, &error), &error, "has no coordinates");
}

static void reads_every_model(void **state)
{
    struct frame_list list;
    struct error error;
    const struct path ended = edited(state, "models.pdb", "ENDMDL\n", "END\r\n\r\n");
    for (int i = 0; i < 2; i++) {
        assert_ok(structure_read_frames(i ? ended.text : "models.pdb", &list, &error), &error);
        assert_true(list.count == 3 && !list.broken);
        for (int model = 0; model < 3; model++) {
            assert_int_equal(list.frames[model].step, model);
            assert_near(list.frames[model].positions[1].z, 6 + model, 0);
            assert_near(list.frames[model].cell.edge[0].x, model < 2 ? 20 : 30, 0);
        }
        frame_list_clear(&list);
    }
}

static void names_binary_files_that_it_cannot_read(void **state)
{
    const char utf16[] = "\xFF\xFE"
                         "A\0T\0O\0M\0";
    struct path path = scratch_path(*state, "wide.pdb");
    FILE *file = fopen(path.text, "wb");
    TS_REQUIRE(file && fwrite(utf16, sizeof utf16 - 1, 1, file) == 1 && fclose(file) == 0);
    struct frame frame;
    struct error error;
    assert_refused(structure_read_frame(path.text, &frame, &error), &error, "UTF-16");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_pdb_however_it_is_spaced),
        cmocka_unit_test(counts_on_past_overflowed_numbers),
        cmocka_unit_test(refuses_bad_pdb_files),
        cmocka_unit_test(writes_pdb_files_that_read_back),
        cmocka_unit_test(reads_and_writes_binary_vectors),
        cmocka_unit_test(reads_the_other_byte_order),
        cmocka_unit_test(reads_and_writes_xsc_files),
        cmocka_unit_test(tells_formats_apart_by_content),
        cmocka_unit_test(loses_no_atom_behind_other_text),
        cmocka_unit_test(reads_every_model),
        cmocka_unit_test(names_binary_files_that_it_cannot_read),
    };
    return fixtures_run(argc, argv, tests, TS_COUNT(tests));
}
