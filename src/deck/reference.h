/* The reference page, written from the tables of keywords and commands. */
#pragma once

#include <stdio.h>

/* Markdown: the text of docs/keywords.md. */
void reference_write(FILE *out);
