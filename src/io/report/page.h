/* An HTML page that needs no other file and no network. Its figures are drawn by plotly.js, which it contains. */
#pragma once

#include "base/error.h"

#include <stdio.h>

/* Fails in a build without plotly.js. */
bool page_begin(FILE *page, const char *title, struct error *error);
void page_end(FILE *page);

/* Writes any text so that it stays text in HTML, in a JSON string within a script, and in a label of plotly.js. */
void page_escape(FILE *page, const char *text);

/* <tag>text</tag> */
void page_element(FILE *page, const char *tag, const char *text);

/* A name and its value, within <dl>. */
void page_fact(FILE *page, const char *name, const char *format, ...) TS_PRINTF(3, 4);

/* Between these goes the JSON of a plotly.js figure. */
void page_begin_figure(FILE *page, const char *title, const char *caption);
void page_end_figure(FILE *page);
