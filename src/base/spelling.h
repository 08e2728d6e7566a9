/* Finds the known word that a mistyped one was meant to be. */
#pragma once

/* Start with {.typed = word}, offer every known word, then read `best`: NULL if none is close. Case is ignored. */
struct spelling {
    const char *typed, *best;
    int distance;
};

void spelling_offer(struct spelling *spelling, const char *known);
