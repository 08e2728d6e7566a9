/* SMD and TMD lines, and the text of the Colvars files. They show the engine's last measurement. */
#pragma once

#include "run/state.h"

/* 0 if no bias is reported that way. */
int bias_log_interval(const struct run *run, enum bias_source source);
bool bias_log_has_colvars(const struct run *run);

void bias_log_print(const struct run *run, enum bias_source source);

/* Release with free(). */
char *bias_log_colvars_heading(const struct run *run);
char *bias_log_colvars_line(const struct run *run);
char *bias_log_colvars_state(const struct run *run);
