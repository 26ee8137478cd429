"""Camera pictures of the simulated world, in perspective."""

from paddock_core.blocks import Block, Card
from paddock_sim.render.renderer import Renderer
from paddock_sim.render.sightings import VisibleCard, sightings

__all__ = ["Block", "Card", "Renderer", "VisibleCard", "sightings"]
