/* Keywords as Tcl commands. They arrive through Tcl's `unknown`, which is why their case is free. */
#pragma once

#include "deck/session.h"

void dispatch_install(struct session *session);
