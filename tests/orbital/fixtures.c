#include "orbital/fixtures.h"

#include "base/memory.h"
#include "io/text.h"

#include <stdio.h>
#include <stdlib.h>

struct expected fixture_expected(const char *name)
{
    struct expected expected = {0};
    struct error error;
    struct text text;
    assert_ok(text_open(&text, name[0] == 'c' ? FIXTURES "cartesian.expected" : FIXTURES "spherical.expected", &error),
              &error);
    text_next(&text);
    for (int point = 0; point < FIXTURE_POINTS; point++) {
        double row[3 + 2 * FIXTURE_ORBITALS];
        text_next(&text);
        for (int i = 0; i < TS_COUNT(row); i++)
            assert_ok(text_real(&text, text_word(&text.line), "a value", &row[i], &error), &error);
        expected.points[point] = dvec3_make(row[0], row[1], row[2]);
        for (int i = 0; i < 2 * FIXTURE_ORBITALS; i++)
            expected.amplitudes[i / FIXTURE_ORBITALS][i % FIXTURE_ORBITALS][point] = row[3 + i];
    }
    text_close(&text);
    return expected;
}

struct wavefunction fixture_read(const char *name)
{
    struct wavefunction wavefunction;
    struct error error;
    char *path = memory_format(FIXTURES "%s", name);
    assert_ok(wavefunction_read(path, &wavefunction, &error), &error);
    free(path);
    return wavefunction;
}
