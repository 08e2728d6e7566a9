/* The readers behind wavefunction_read. Each fills an empty wavefunction, which the caller clears after a failure. */
#pragma once

#include "io/text.h"
#include "model/wavefunction.h"

enum { MAX_CONTRACTION = 100 };

bool molden_read(struct text *text, struct wavefunction *wavefunction, struct error *error);
bool fchk_read(struct text *text, struct wavefunction *wavefunction, struct error *error);
bool gamess_read(struct text *text, struct wavefunction *wavefunction, struct error *error);

/* A shell as files list it. An SP shell has a second coefficient for each exponent. */
struct listed_shell {
    int l, primitive_count;
    bool spherical, with_p;
    struct {
        double exponent, coefficients[2];
    } primitives[MAX_CONTRACTION];
};

/* Sets `l` and `with_p` from a label such as "d", "sp" or "L". */
bool listed_shell_start(struct listed_shell *shell, const struct text *text, const char *label, struct error *error);
void listed_shell_add(const struct listed_shell *shell, int atom, struct wavefunction *wavefunction);

/* Three words as a position; `bohr_per_unit` converts them. */
bool read_position(const struct text *text, char **words, double bohr_per_unit, struct dvec3 *position,
                   struct error *error);
