"""Central differences in float64, on total displacements [node, axis], one element at a time."""

import numpy as np

from quakefit.mechanics.elements import FrictionBearing, Gap, LeaningColumn, Tendon, Truss


class Structure:
    """A model's resisting forces. It remembers yield and slip from one call to the next."""

    def __init__(self, model, rest):
        self.model, self.rest = model, rest
        self.mass = np.array([node.mass for node in model.nodes.values()])
        self.free = ~np.array([node.fixed for node in model.nodes.values()])
        self.weight = -np.array([model.loads.get(tag, (0.0, 0.0)) for tag in model.nodes])
        self.plastic = dict.fromkeys(model.elements.values(), 0.0)
        self.axes = {}
        for bar in self.of(Truss) + self.of(Tendon):
            start, end = (np.array(model.nodes[node].coordinates) for node in bar.nodes)
            self.axes[bar] = (end - start) / np.hypot(*end - start), np.hypot(*end - start)

    def of(self, kind):
        return [element for element in self.model.elements.values() if type(element) is kind]

    def strain(self, bar, u):
        axis, length = self.axes[bar]
        return (u[bar.nodes[1]] - u[bar.nodes[0]]) @ axis / length

    def pt_force(self, bar, u):
        steel = bar.material.material
        stretch = self.strain(bar, u - self.rest) + bar.prestress / (bar.area * steel.modulus)
        past_yield = stretch - steel.strength / steel.modulus
        self.plastic[bar] = max(self.plastic[bar], past_yield * (1 - steel.hardening))
        return max(0.0, bar.area * steel.modulus * (stretch - self.plastic[bar]))

    def resistance(self, u, velocity):
        """Every force but inertia and mass damping, positive against the displacement."""
        model, force = self.model, self.weight.copy()

        def pull(bar, tension):
            force[bar.nodes[1]] += tension * self.axes[bar][0]
            force[bar.nodes[0]] -= tension * self.axes[bar][0]

        for bar in self.of(Truss):
            strain, steel = self.strain(bar, u), bar.material
            trial = steel.modulus * (strain - self.plastic[bar])
            centre, radius = (
                steel.hardening * steel.modulus * strain,
                steel.strength * (1 - steel.hardening),
            )
            stress = min(max(trial, centre - radius), centre + radius)
            self.plastic[bar] = strain - stress / steel.modulus
            viscous = model.damping.initial * steel.modulus * self.strain(bar, velocity)
            pull(bar, bar.area * (stress + viscous))
        for bar in self.of(Tendon):
            pull(bar, self.pt_force(bar, u))
        for stop in self.of(Gap):
            direction = np.array(stop.direction)
            force[stop.nodes[0]] += (
                stop.stiffness * max(0.0, u[stop.nodes[0]] @ direction) * direction
            )
        moved = u - self.rest
        for bearing in self.of(FrictionBearing):
            across, along = moved[bearing.nodes[0]] - moved[bearing.nodes[1]]
            normal = bearing.stiffness * max(0.0, bearing.direction * across - bearing.gap)
            limit = bearing.friction * normal
            friction = min(max(bearing.stiffness * (along - self.plastic[bearing]), -limit), limit)
            self.plastic[bearing] = along - friction / bearing.stiffness
            force[bearing.nodes[0]] += bearing.direction * normal, friction
            force[bearing.nodes[1]] -= bearing.direction * normal, friction
        for column in self.of(LeaningColumn):
            below, above = column.nodes
            shear = column.material.modulus * (u[above, 0] - u[below, 0])
            force[above, 0] += shear
            force[below, 0] -= shear
        return force * self.free


def shake(model, rest, ground, dt):
    """Displacements [step, node, axis] and the PT force [step], under one `ground` value a step."""
    structure, half = Structure(model, rest), model.damping.mass * dt / 2
    mass = np.where(structure.free, structure.mass, np.inf)
    u, velocity, path, pt = rest, np.zeros_like(rest), [], []
    for acceleration in ground:
        path.append(u)
        pt.append(structure.pt_force(structure.of(Tendon)[0], u))
        push = -structure.resistance(u, velocity) / mass - structure.free * [acceleration, 0.0]
        velocity = (velocity * (1 - half) + push * dt) / (1 + half)
        u = u + velocity * dt
    return np.array(path), np.array(pt)
