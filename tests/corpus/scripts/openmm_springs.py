"""Scans a trap's stiffness; with --leak each result keeps the Context that it came from."""

import sys

import openmm

LEAK = "--leak" in sys.argv
ATOMS = 32


class Trial:
    def __init__(self, stiffness):
        system = openmm.System()
        trap = openmm.CustomExternalForce("k * (x^2 + y^2 + z^2)")
        trap.addGlobalParameter("k", stiffness)
        for _ in range(ATOMS):
            trap.addParticle(system.addParticle(40.0), [])
        system.addForce(trap)
        integrator = openmm.VerletIntegrator(0.002)
        platform = openmm.Platform.getPlatformByName("OpenCL")
        context = openmm.Context(system, integrator, platform)  # allocates
        context.setPositions([openmm.Vec3(0.05 * atom, 0.1, 0) for atom in range(ATOMS)])
        integrator.step(20)
        self.energy = context.getState(getEnergy=True).getPotentialEnergy()
        if LEAK:
            self.context = context  # the mistake


def main():
    trials = {stiffness: Trial(stiffness) for stiffness in range(50, 500, 50)}
    for stiffness, trial in trials.items():
        print(stiffness, trial.energy)


main()
