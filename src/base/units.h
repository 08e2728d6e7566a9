/* Lengths are in Å, energies in kcal/mol, masses in amu and charges in e. Time is in the unit that follows from
   these, so that m v^2 / 2 is an energy. The constants are NAMD's. */
#pragma once

#define PI 3.14159265358979323846
#define COULOMB_CONSTANT 332.0636
#define BOLTZMANN 0.001987191
#define FS_PER_TIME_UNIT 48.88821
#define BAR_PER_PRESSURE_UNIT 6.95e4
#define RADIANS_PER_DEGREE (PI / 180)
#define KJ_PER_KCAL 4.184
#define GRAMS_PER_ML 1.66053907 /* In one amu per cubic Å. */
