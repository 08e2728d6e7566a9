/* The words of `analyze`. */
#pragma once

#include "run/state.h"

/* Fills the name, the interval and the words. Clear them after a failure too. */
bool declaration_parse(int count, const char *const *words, struct declared_analysis *declared, struct error *error);
void declaration_clear(struct declared_analysis *declared);
