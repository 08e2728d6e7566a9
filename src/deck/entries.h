/* The keywords that a deck has set, each with its place, and the faults found in them. */
#pragma once

#include "deck/value.h"

struct entry {
    const struct keyword *keyword;
    char *name, *text; /* As typed. */
    char *place;       /* "file:line" */
    struct value value;
};

/* Faults are gathered, so that one message names them all. */
struct entries {
    struct entry *items;
    int count;
    const char *deck_name; /* The place of faults that no line has. */
    struct error faults;
    int fault_count;
};

void entries_clear(struct entries *entries);

/* Fails on a malformed value, and on a keyword that is set already unless it may repeat or `replace` is true. */
bool entries_set(struct entries *entries, const struct keyword *keyword, const char *name, const char *text,
                 const char *place, bool replace, struct error *error);

/* The newest entry of a keyword, or NULL. */
const struct entry *entries_find(const struct entries *entries, const struct keyword *keyword);

/* Whether the keyword is set and takes effect. */
bool entries_have(const struct entries *entries, const char *name);

/* Whether a switch is on, or a number is not 0, and takes effect. */
bool entries_is_on(const struct entries *entries, const struct keyword *keyword);

/* The outermost switch above a keyword that is off, or NULL if the keyword takes effect. */
const struct keyword *entries_switch_off(const struct entries *entries, const struct keyword *keyword);

/* Puts "file:line: keyword value: " before the message, and returns false. */
bool entries_blame(const struct entries *entries, const char *name, struct error *error);
bool entry_blame(const struct entry *entry, struct error *error);

/* The first notes a whole message; the second blames a keyword for it. */
void entries_note_fault(struct entries *entries, const struct error *fault);
void entries_fault(struct entries *entries, const char *name, const char *format, ...) TS_PRINTF(3, 4);

/* True if there are no faults. */
bool entries_report(const struct entries *entries, struct error *error);
