"""Paddock's own missions. Their parts are named, so that a vehicle loads only what it runs."""

from typing import Any

from paddock_missions.spec import DRIVING, SEEING, MissionSpec, Node
from paddock_ros import topics

TASK1 = MissionSpec[Any](
    summary="Visit each obstacle and read its card.",
    mission="paddock_missions.task1.mission:Task1",
    components=SEEING | {Node.PLANNER},
    launch="task1",
    state=topics.TASK1_STATE,
    batched=(
        *(topics.ODOM, topics.RANGE_FRONT, topics.SERIAL_LINK),
        *(topics.CAMERA_HEALTH, topics.MOTION_HEALTH, topics.PERCEPTION_HEALTH),
    ),
    stage="paddock_sim.task1.stage:Task1Stage",
    scorer="paddock_sim.task1.score:score",
    sweep_page="paddock_sim.sweep_page:page",
    explanation="paddock_bags.explain.task1:Task1Explanation",
    figure="paddock_bags.figures.task1:draw",
)
TASK2 = MissionSpec[Any](
    summary="Sprint round two obstacles and park.",
    mission="paddock_missions.task2.mission:Task2",
    components=SEEING,
    launch="task2",
    state=topics.TASK2_STATE,
    stage="paddock_sim.task2.stage:Task2Stage",
    scorer="paddock_sim.task2.score:score",
    sweep_page="paddock_sim.sweep_page:page",
    explanation="paddock_bags.explain.task2:Task2Explanation",
    figure="paddock_bags.figures.task2:draw",
)
ROUTE = MissionSpec[Any](
    summary="Follow a course of a fleet's map.",
    mission="paddock_missions.route.mission:Route",
    components=DRIVING | {Node.FLEET_BRIDGE},
    launch="route",
    state=topics.ROUTE_STATE,
    stage=None,
    explanation="paddock_bags.explain.route:RouteExplanation",
    figure="paddock_bags.figures.route:draw",
)
TOUR = MissionSpec[Any](
    summary="Serve a cycle of stops on a floor that robots share.",
    mission="paddock_missions.tour.mission:Tour",
    components=ROUTE.components,
    launch="route",
    state=topics.ROUTE_STATE,
    latched="paddock_missions.tour.site:carried_map",
    stage=None,
    explanation=ROUTE.explanation,
    figure=ROUTE.figure,
)
