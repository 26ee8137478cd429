"""The layout as the tablet builds it, in which a face may still be unknown."""

from dataclasses import dataclass, replace

from paddock_core.arena import Arena, Face, Obstacle
from paddock_core.arena_rules import checked_arena, layout_line
from paddock_core.errors import InputError
from paddock_core.settings.vehicle import Vehicle
from paddock_tablet.commands import Edit, MarkFace, Place, Remove, Replace


@dataclass(frozen=True, slots=True)
class Layout:
    places: tuple[Place, ...] = ()

    @property
    def faceless(self) -> list[int]:
        return [place.id for place in self.places if place.face is None]

    @property
    def arena(self) -> Arena:
        """Empty while a face is unknown: a tour of the rest could drive into that block."""
        return Arena() if self.faceless else self._with_faces()

    def edited(self, edit: Edit, vehicle: Vehicle) -> "Layout":
        """The layout after an edit. One that breaks the arena's rules raises `InputError`."""
        places = self._places_after(edit)
        # No rule depends on the face, so any will do for the check.
        checked_arena((Obstacle(p.id, p.x, p.y, p.face or Face.N) for p in places), vehicle)
        return Layout(tuple(sorted(places, key=lambda place: place.id)))

    def describe(self) -> str:
        count = f"{len(self.places)} obstacle{'' if len(self.places) == 1 else 's'}"
        missing = " ".join(f"B{obstacle}" for obstacle in self.faceless)
        return f"{count}; no face yet on {missing}" if missing else count

    def lines(self) -> list[str]:
        """The tablet's own lines that would build this layout."""
        faceless = [f"ADD,B{p.id},({p.x},{p.y})" for p in self.places if p.face is None]
        return [layout_line(self._with_faces()), *faceless]

    def _with_faces(self) -> Arena:
        return Arena(tuple(Obstacle(p.id, p.x, p.y, p.face) for p in self.places if p.face))

    def _places_after(self, edit: Edit) -> list[Place]:
        if isinstance(edit, Replace):
            return [Place(o.id, o.x, o.y, o.face) for o in edit.obstacles]
        others = {place.id: place for place in self.places}
        before = others.pop(edit.id, None)
        match edit, before:
            case Place(face=None), Place(face=face):
                return [*others.values(), replace(edit, face=face)]
            case Place(), _:
                return [*others.values(), edit]
            case MarkFace(face=face), Place():
                return [*others.values(), replace(before, face=face)]
            case Remove(), Place():
                return [*others.values()]
        raise InputError(f"there is no obstacle {edit.id}")
