#include "io/text.h"
#include "reference/sample.h"
#include "structure/fixtures.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

static void reads_lines_from_any_system(void **state)
{
    static const char *const expected[] = {"one two", "", "three", "four", "five"};
    struct text text;
    struct error error;
    struct path path = write_scratch(*state, "a file.txt", "\xEF\xBB\xBFone\xC2\xA0two\r\n\r\nthree\rfour\nfive");
    assert_ok(text_open(&text, path.text, &error), &error);
    for (int i = 0; i < TS_COUNT(expected); i++) {
        assert_true(text_next(&text));
        text_hold(&text);
        assert_true(text_next(&text));
        assert_string_equal(text.line, expected[i]);
        assert_int_equal(text.line_number, i + 1);
    }
    int number = 0;
    assert_refused(text_int(&text, text.line, "the count", &number, &error), &error,
                   "a file.txt:5: the count is \"five\"");
    assert_false(text_next(&text));
    text_hold(&text);
    assert_false(text_next(&text));
    text_close(&text);
}

static void unzips_and_notices_a_cut(void **state)
{
    enum { LINES = 50000 };
    struct path path = scratch_path(*state, "lines.gz");
    gzFile file = gzopen(path.text, "wb");
    for (int i = 0; i < LINES; i++)
        gzprintf(file, "%d\n", i);
    gzclose(file);
    struct text text;
    struct error error;
    assert_ok(text_open(&text, path.text, &error), &error);
    while (text_next(&text))
        assert_int_equal(strtol(text.line, NULL, 10), text.line_number - 1);
    assert_int_equal(text.line_number, LINES);
    text_close(&text);
    assert_int_equal(truncate(path.text, 5000), 0);
    assert_refused(text_open(&text, path.text, &error), &error, "damaged");
}

static void names_why_a_file_cannot_be_read(void **state)
{
    struct text text;
    struct error error;
    assert_refused(text_open(&text, "absent", &error), &error, "cannot open absent: No such file");
    assert_refused(text_open(&text, ".", &error), &error, "directory");
    assert_refused(text_open(&text, "small.coor", &error), &error, "not plain text");
}

static void splits_words(void **state)
{
    char line[] = " a\tbb  c d ! remark", *words[3];
    text_cut_comment(line, "#!");
    assert_int_equal(text_split(line, words, 3), 4);
    assert_string_equal(words[1], "bb");
    assert_string_equal(words[2], "c");
}

static void reals_equal_those_of_strtod(void **state)
{
    uint64_t seed = 1;
    for (int i = 0; i < 20000; i++) {
        char word[100];
        double value = (sample_uniform(&seed) - 0.5) * pow(10, i % 61 - 30), found = 0;
        snprintf(word, sizeof word, i % 2 ? "%.*e" : "%.*f", i % 19, value);
        assert_true(text_to_real(word, &found));
        assert_true(found == strtod(word, NULL));
    }
    double value = 0;
    assert_true(text_to_real("-1.5D+2", &value) && value == -150);
    assert_true(text_to_real("1.234567890123456789d-30", &value) && value == 1.234567890123456789e-30);
}

static void refuses_what_is_not_a_number(void **state)
{
    static const char *const words[] = {"", "-", ".", "1,5", "1.5.", "1e", "1e999", "nan", "inf", "0x10", "1 2", "12a"};
    double real = 0;
    int whole = 0;
    for (int i = 0; i < TS_COUNT(words); i++)
        assert_false(text_to_real(words[i], &real) || text_to_int(words[i], &whole));
    assert_false(text_to_int("2147483648", &whole) || text_to_int("5.0", &whole));
    assert_true(text_to_int("-2147483647", &whole) && whole == -INT32_MAX);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_lines_from_any_system),     cmocka_unit_test(unzips_and_notices_a_cut),
        cmocka_unit_test(names_why_a_file_cannot_be_read), cmocka_unit_test(splits_words),
        cmocka_unit_test(reals_equal_those_of_strtod),     cmocka_unit_test(refuses_what_is_not_a_number),
    };
    return fixtures_run(argc, argv, tests, TS_COUNT(tests));
}
