/* Hashes that tell whether a checkpoint belongs to these inputs. They go field by field, so padding plays no part,
   and take reals in single precision, so that another machine's last bits do not either. */
#pragma once

#include "model/frame.h"
#include "model/physics.h"
#include "model/system.h"

uint64_t fingerprint_integer(uint64_t hash, uint64_t value);
uint64_t fingerprint_real(uint64_t hash, double value);
uint64_t fingerprint_text(uint64_t hash, const char *text);

uint64_t fingerprint_system(const struct system *system);
uint64_t fingerprint_frame(const struct frame *frame);
uint64_t fingerprint_physics(const struct physics *physics);
