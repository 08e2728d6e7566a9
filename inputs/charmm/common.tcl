# What the three stages share.
set temp 300

structure           ../systems/peptide.psf.gz
coordinates         ../systems/peptide.pdb.gz
paraTypeCharmm      on
parameters          ../systems/peptide.prm

exclude             scaled1-4
1-4scaling          0.833333     ;# the parameters are Amber's; CHARMM's own need 1.0
switching           on
vdwForceSwitching   on
cutoff              10.0
switchdist          8.0
pairlistdist        12.0
stepspercycle       20
PME                 yes
PMEInterpOrder      6
PMEGridSpacing      1.0

timestep            2.0
rigidBonds          all
nonbondedFreq       1
fullElectFrequency  1

langevin            on
langevinDamping     1.0
langevinTemp        $temp
langevinHydrogen    off

outputName          $outputname
restartfreq         100
dcdfreq             50
dcdUnitCell         yes
xstFreq             50
outputEnergies      50
wrapAll             on

# The step at which the stage before ended is the first number of its .xsc file.
proc continue_from {name} {
    binCoordinates  $name.coor
    binVelocities   $name.vel
    extendedSystem  $name.xsc
    set file [open $name.xsc]
    firsttimestep [lindex [split [read $file] \n] 2 0]
    close $file
}
