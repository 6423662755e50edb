"""How the benchmarks in Python fail, and report their targets."""

import sys


def require(holds: object, fault: str) -> None:
    if not holds:
        sys.exit(f"bench: {fault}")


def report_target(what: str, figure: float, is_ceiling: bool, target: float) -> bool:
    is_met = figure <= target if is_ceiling else figure >= target
    verdict, bound = "met" if is_met else "MISSED", "most" if is_ceiling else "least"
    print(f"{verdict:6} {what}: {figure:.3f}, and must be at {bound} {target:.2f}")
    return is_met
