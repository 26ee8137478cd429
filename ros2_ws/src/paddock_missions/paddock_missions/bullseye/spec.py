"""The mission's entry point."""

from typing import Any

from paddock_missions.spec import SEEING, MissionSpec, Node

SPEC = MissionSpec[Any](
    summary="Approach the block ahead, and go round it to find its symbol.",
    mission="paddock_missions.bullseye.mission:Bullseye",
    components=SEEING | {Node.PLANNER},
    launch="bullseye",
    stage="paddock_sim.bullseye.stage:BullseyeStage",
    scorer="paddock_sim.bullseye.score:score",
    explanation="paddock_missions.bullseye.explanation:BullseyeExplanation",
    figure="paddock_missions.bullseye.explanation:draw",
)
