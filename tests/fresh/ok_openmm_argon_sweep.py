"""Run a box of argon in OpenMM at several temperatures, with a new context for each."""

import itertools

import openmm as mm

SIDE, SPACING = 6, 0.4


def argon():
    system, force = mm.System(), mm.NonbondedForce()
    box = SIDE * SPACING
    system.setDefaultPeriodicBoxVectors((box, 0, 0), (0, box, 0), (0, 0, box))
    force.setNonbondedMethod(mm.NonbondedForce.CutoffPeriodic)
    for _ in range(SIDE**3):
        system.addParticle(39.95)
        force.addParticle(0, 0.34, 0.99)
    system.addForce(force)
    return system


def potential_energy(system, positions, kelvin):
    integrator = mm.LangevinMiddleIntegrator(kelvin, 1.0, 0.004)
    context = mm.Context(system, integrator, mm.Platform.getPlatformByName("OpenCL"))
    context.setPositions(positions)
    context.setVelocitiesToTemperature(kelvin)
    integrator.step(30)
    return context.getState(getEnergy=True).getPotentialEnergy()


if __name__ == "__main__":
    system = argon()
    lattice = [mm.Vec3(*cell) * SPACING for cell in itertools.product(range(SIDE), repeat=3)]
    for kelvin in (80, 100, 120, 140):
        print(kelvin, "K:", potential_energy(system, lattice, kelvin))
