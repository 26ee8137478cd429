"""The time zone that an administrator has given each facility. Calls here block."""

from sqlalchemy import Engine, select, update

from paddock_fleet_server.storage.tables import facilities


def read_time_zone(engine: Engine, facility: str) -> str | None:
    with engine.connect() as connection:
        query = select(facilities.c.time_zone).where(facilities.c.name == facility)
        name: str | None = connection.scalar(query)
    return name


def write_time_zone(engine: Engine, facility: str, name: str | None) -> None:
    with engine.begin() as connection:
        this = update(facilities).where(facilities.c.name == facility)
        connection.execute(this.values(time_zone=name))
