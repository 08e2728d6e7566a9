/* The page of `tessera report`. */
#pragma once

#include "io/trajectory/h5md_contents.h"

#include <stdio.h>

/* The caller checks the stream for errors. */
bool report_write(FILE *page, const struct h5md_contents *contents, const char *title, struct error *error);
