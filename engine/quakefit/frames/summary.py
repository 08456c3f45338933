"""A design as plain text, in the units of its job, to be checked by hand."""

from quakefit.base.units import G
from quakefit.frames.design import DECOMPRESSION_MARGIN, Design
from quakefit.frames.frame import PT_YIELD_STRESS

_ADVISED_ETA = 0.5


def design_summary(design: Design) -> str:
    """The inputs, lateral forces, post-tensioning, moments, periods and members of a design."""
    summary = _Summary(design)
    parts = summary.inputs(), summary.lateral_forces(), summary.rocking(), summary.members()
    return "\n\n".join(map("\n".join, parts)) + "\n"


class _Summary:
    def __init__(self, design: Design) -> None:
        self.design, self.frame, self.units = design, design.frame, design.frame.units
        self.length_unit, self.force_unit = self.units.bay, self.units.prestress

    def length(self, metres: float) -> float:
        return self.units.number("bay", metres)

    def force(self, newtons: float) -> float:
        return self.units.number("prestress", newtons)

    def force_text(self, newtons: float) -> str:
        return f"{self.force(newtons):,.1f} {self.force_unit}"

    def stress_text(self, pascals: float) -> str:
        return f"{self.units.number('fy', pascals):g} {self.units.fy}"

    def moment_text(self, moment: float) -> str:
        return f"{self.length(self.force(moment)):,.0f} {self.force_unit}·{self.length_unit}"

    def inputs(self) -> list[str]:
        frame, building, unit = self.frame, self.frame.building, self.length_unit
        return [
            f"Frame {frame.name}",
            f"  {frame.storeys} storeys, h = {self.length(frame.height):g} {unit}, "
            f"b = {self.length(frame.bay):g} {unit}, Fy = {self.stress_text(frame.fy)}, "
            f"μ = {frame.friction:g}",
            f"  SDS = {building.sds / G:g} g, SD1 = {building.sd1 / G:g} g, "
            f"R = {building.response_modification:g}, damping {100 * building.damping:g}%",
            f"  Periods: {', '.join(f'{period:.3f}' for period in self.design.periods)} s",
        ]

    def lateral_forces(self) -> list[str]:
        frame, lateral, unit = self.frame, self.design.lateral, self.force_unit
        floors = zip(frame.floor_heights, frame.floor_weights, lateral.forces, strict=True)
        return [
            "Equivalent lateral forces (ASCE 7-16, 12.8)",
            f"  T = min(T1, Cu·Ta) = {lateral.period:.3f} s, Cs = {lateral.coefficient:.4f}",
            f"  floor{'height, ' + self.length_unit:>12}{'weight, ' + unit:>13}"
            f"{'force, ' + unit:>12}",
            *(
                f"  {level:5}{self.length(height):12.1f}{self.force(weight):13,.0f}"
                f"{self.force(force):12.1f}"
                for level, (height, weight, force) in enumerate(floors, start=1)
            ),
            f"  V = {self.force_text(lateral.forces.sum())}, "
            f"OM = {self.moment_text(lateral.overturning)}, "
            f"h* = OM/V = {self.length(lateral.lever):.2f} {self.length_unit}",
        ]

    def rocking(self) -> list[str]:
        design, pt, units = self.design, self.design.pt, self.units
        bars = f"{units.number('pt_area', pt.area):.2f} {units.pt_area}"
        if pt.bars:
            bars = f"{pt.bars} × {units.number('diameter', pt.diameter):g} {units.diameter}, {bars}"
        margin = design.decompression_moment / design.lateral.overturning
        lines = [
            "Rocking",
            f"  η = μ·b/h* = {design.eta:.3f}",
            f"  W = {self.force_text(design.weight)}, the frame's own weight",
            f"  PT bars: {bars} in all, yielding at {self.stress_text(PT_YIELD_STRESS)}",
            f"  PT0 = {self.force_text(pt.prestress)}, PTy = {self.force_text(pt.yield_force)}, "
            f"PT0/PTy = {pt.prestress / pt.yield_force:.2f}",
            f"  OM_D = (PT0 + W)·(b/2)/(1 - η) = {self.moment_text(design.decompression_moment)} "
            f"= {margin:.2f}·OM",
            f"  OM_Y = (PTy + W)·(b/2)/(1 - η) = {self.moment_text(design.pt_yield_moment)}",
        ]
        if self.frame.prestress is None:
            lines.append(
                f"  PT0 is set so that OM_D = {DECOMPRESSION_MARGIN}·OM, so friction lowers it."
            )
        elif margin < 1:
            lines.append("  Remark: with this prestress it rocks below the code's moment.")
        if design.eta > _ADVISED_ETA:
            lines.append(
                f"  Remark: η is above {_ADVISED_ETA}, so friction resists most of the moment "
                "and the strength is sensitive to μ and h*."
            )
        return lines

    def members(self) -> list[str]:
        design, unit = self.design, self.force_unit
        lines = [
            "Members (AISC 360, E3, K = 1)",
            f"  storey  part    shape      {'length, ' + self.length_unit:>10}"
            f"{'demand, ' + unit:>13}{'φPn, ' + unit:>10}  ratio",
        ]
        for group, shape, demand in zip(
            self.frame.groups, design.sections, design.demands, strict=True
        ):
            strength = shape.strength(self.frame.fy, group.length)
            lines.append(
                f"  {group.storey:6}  {group.part:8}{shape.name:11}"
                f"{self.length(group.length):10.2f}{self.force(demand):13,.0f}"
                f"{self.force(strength):10,.0f}{demand / strength:7.2f}"
            )
        return lines
