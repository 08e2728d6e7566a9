#include "analysis/selection.h"
#include "base/memory.h"
#include "fixture.h"
#include "peptide.h"

#include <stdlib.h>
#include <string.h>

/* Gives the atoms as a row of marks, or the error. */
static struct error evaluate(const char *text, const struct topology *topology, bool with_positions)
{
    struct dvec3 positions[TS_COUNT(peptide_atoms)];
    struct frame frame = peptide_frame(positions);
    frame.positions = with_positions ? positions : NULL;
    struct selection selection;
    struct error result = {"...................."};
    selection_evaluate(text, topology, &frame, &selection, &result);
    for (int i = 0; i < selection.count; i++)
        result.message[selection.atoms[i]] = '#';
    free(selection.atoms);
    return result;
}

static const char *const accepted[][2] = {
    {"####################", "all"},
    {"....................", "none"},
    {"###############.....", "protein"},
    {"#.#...####..###.....", "backbone"},
    {"....##....#.........", "sidechain"},
    {"...............###..", "water"},
    {"..................##", "ion"},
    {"...............#####", "hetero"},
    {"#.#.#.####..####..##", "noh"},
    {"..#......#..........", "alpha"},
    {"..#......#.........#", " name\tCA\r\n"},
    {".....#...........##.", "name 1HB H2' Na+"},
    {"..................#.", "resname \"Na+\""},
    {"..#.#....#.........#", "name \"C.\""},
    {"....................", "name 'C.'"},
    {"##.######.#########.", "name != CA"},
    {"...............###..", "chain W"},
    {"..................#.", "element Na"},
    {"########..........#.", "resid -1 5 to 7"},
    {"........##########..", "resid \"2\""},
    {"##..................", "serial 1 to 2"},
    {"#.......#...........", "charge -0.47"},
    {"#.......#...........", "charge == -0.47"},
    {"###.................", "x -5 < -2"},
    {"...#......#......#..", "index%7==3"},
    {"..###...............", "(x - 3)^2 <= 1"},
    {"..#.................", "-x ** 2 + 2 * 3 == sqrt(abs(-4))"},
    {"..#.#...............", "name CB or name CA and resid -1"},
    {"..#.#...............", "name CA && resid -1 || name CB"},
    {"##.#####............", "not name CA and resid -1"},
    {"...#####............", "within 2 of index 5"},
    {"...##.##............", "exwithin 2 of index 5"},
    {"###................#", "pbwithin 2 of index 0"},
    {".###................", "within 1 of resid -1 and name CA"},
    {"....................", "within 1 of none"},
    {"........#######.....", "same residue as name OT1"},
    {"..................##", "same segname as mass > 30"},
    {"...............###..", "same fragment as numbonds 2"},
    {"...............##...", "withinbonds 1 of index 16"},
    {"...............###..", "withinbonds 2 of index 16"},
    {"........#######.....", "surface and small"},
    {"###############.....", "coil"},
};

static void the_language_selects_as_documented(void **state)
{
    for (int i = 0; i < TS_COUNT(accepted); i++) {
        struct error result = evaluate(accepted[i][1], &peptide, true);
        if (strcmp(result.message, accepted[i][0]) != 0)
            fail_msg("%s gave %s", accepted[i][1], result.message);
    }
}

static const char *const refused[][2] = {
    {"", "expected a keyword"},
    {"protien", "did you mean `protein`"},
    {"name", "expected a name"},
    {"resid", "expected values"},
    {"name CA resid 2", "`resid` stands among names"},
    {"name CA AND protein", "`AND` stands among names"},
    {"name CA, CB", "parted by blanks"},
    {"protein backbone", "expected `and` or `or` at `backbone`"},
    {"resid 1-10", "1 to 10"},
    {"resid 1:10", "1 to 10"},
    {"resid 52A", "1 to 10"},
    {"(protein", "closing bracket"},
    {"protein)", "at `)`"},
    {"protein and", "at its end"},
    {"1 < x < 2", "for a range"},
    {"within of protein", "takes a distance"},
    {"pbwithin 1000 of protein", "width of the periodic cell"},
    {"same protein as all", "takes a property"},
    {"beta > 0", "needs a pdb file"},
    {"withinbonds 1.5 of all", "count of bonds"},
    {"name \"C", "not closed"},
    {"name \"[C\"", "no regular expression"},
    {"name \"H\\d\"", "[0-9]"},
    {"name \"(C{99}){99}\"", "too many repeats"},
    {"name \xE2\x80\x9C"
     "CA\xE2\x80\x9D",
     "curly quote"},
};

static void mistakes_are_named(void **state)
{
    for (int i = 0; i < TS_COUNT(refused); i++) {
        struct error result = evaluate(refused[i][0], &peptide, true);
        assert_ok(strstr(result.message, refused[i][1]) != NULL, &result);
    }
    struct error results[] = {evaluate("index 1 and x < 2", NULL, true), evaluate("name CA", NULL, true),
                              evaluate("within 2 of water", &peptide, false)};
    assert_string_equal(results[0].message, ".#..................");
    assert_non_null(strstr(results[1].message, "needs a topology"));
    assert_non_null(strstr(results[2].message, "needs positions"));
}

static struct error evaluate_nested(const char *before, const char *after, int depth)
{
    char *text = TS_NEW(char, depth *(strlen(before) + strlen(after)) + 4), *end = text;
    for (int i = 0; i <= 2 * depth; i++)
        end = stpcpy(end, i < depth ? before : i == depth ? "all" : after);
    struct error result = evaluate(text, &peptide, true);
    free(text);
    return result;
}

static void nesting_has_a_limit_and_length_has_none(void **state)
{
    const char *const forms[][2] = {{"(", ")"}, {"not ", ""}, {"within 1 of ", ""}, {"same name as ", ""}};
    for (int i = 0; i < TS_COUNT(forms); i++) {
        struct error results[] = {evaluate_nested(forms[i][0], forms[i][1], SELECTION_MAX_DEPTH),
                                  evaluate_nested(forms[i][0], forms[i][1], SELECTION_MAX_DEPTH + 1),
                                  evaluate_nested(forms[i][0], forms[i][1], 100000)};
        assert_string_equal(results[0].message, "####################");
        assert_non_null(strstr(results[1].message, "nested more than 64"));
        assert_non_null(strstr(results[2].message, "nested more than 64"));
    }
    struct error chain = evaluate_nested("none or ", "", 100000);
    assert_string_equal(chain.message, "####################");
}

static void keep_least(void *context, double distance)
{
    *(double *)context = fmin(*(double *)context, distance);
}

static void within_finds_what_all_pairs_do(void **state)
{
    struct sample sample = sample_create((struct sample_recipe){.size = {25, 18, 21}, .shear = 0.3});
    const struct dvec3 *positions = sample.frame.positions;
    for (int periodic = 0; periodic < 2; periodic++) {
        struct error error;
        struct selection near;
        const char *text = periodic ? "pbwithin 4 of index % 40 == 0" : "within 4 of index % 40 == 0";
        assert_ok(selection_require(text, NULL, &sample.frame, &near, &error), &error);
        struct cell cell = periodic ? sample.frame.cell : (struct cell){0};
        int count = 0;
        for (int atom = 0; atom < sample.frame.atom_count; atom++) {
            double least = INFINITY;
            for (int centre = 0; centre < sample.frame.atom_count; centre += 40)
                fixture_images(&cell, dvec3_sub(positions[atom], positions[centre]), 1, keep_least, &least);
            if (least <= 4)
                assert_int_equal(near.atoms[count++], atom);
        }
        assert_int_equal(near.count, count);
        free(near.atoms);
    }
    sample_clear(&sample);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_language_selects_as_documented), cmocka_unit_test(mistakes_are_named),
        cmocka_unit_test(nesting_has_a_limit_and_length_has_none), cmocka_unit_test(within_finds_what_all_pairs_do)};
    return testing_run(argc, argv, tests, TS_COUNT(tests));
}
