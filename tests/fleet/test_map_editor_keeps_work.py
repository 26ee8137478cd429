"""The Maps view loses no work, its own or a colleague's, without saying so."""

import json
import os
from pathlib import Path

import psutil
import pytest
from console_rig import open_view, until
from playwright.sync_api import expect

from paddock_core.site.geodesy import LocalFrame
from paddock_core.site.site_map_file import parse_site_map
from paddock_fleet_server.maps.worker import _NICENESS

pytestmark = pytest.mark.browser
RING = Path(__file__).parents[2] / "sim/sites/ring.geojson"
FRAME = LocalFrame(37.1, 127.1)


def feature(kind, points=None, **properties):
    line = [FRAME.to_geodetic(*point)[::-1] for point in points or []]
    geometry = {"type": "LineString", "coordinates": line} if line else None
    return {"type": "Feature", "properties": {"kind": kind, **properties}, "geometry": geometry}


def road(*more, loop=False):
    points = [(0, 0), (20, 0), (40, 0), (60, 0), *([(30, 40)] if loop else [])]
    features = [feature("course", points, name="lane", loop=loop), *more]
    head = {"type": "FeatureCollection", "name": "park", "origin": [FRAME.lon, FRAME.lat]}
    return {**head, "features": features}


def hole(number, from_m, to_m):
    return feature("hole", course="lane", number=number, from_m=from_m, to_m=to_m)


def publish(demo, site):
    version = demo.api("POST", "maps", site)["version"]
    demo.api("POST", f"maps/{version}/publish")
    return version


def in_use(demo):
    return next(each["version"] for each in demo.api("GET", "maps")["items"] if each["in_use"])


def press(where, name):
    where.get_by_role("button", name=name, exact=True).click()


def rename(page, name):
    page.get_by_label("Name of the map").fill(name)
    page.keyboard.press("Enter")
    expect(page.get_by_text("Changes not saved")).to_be_visible()


def import_file(page, name, data):
    page.get_by_role("group", name="Add").get_by_role("button", name="Import").click()
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": data}
    page.get_by_label("File", exact=True).set_input_files(file)
    press(page.get_by_role("dialog"), "Import")


def title(page):
    return page.locator(".view-maps h1")


@pytest.fixture
def editor(fleet_demo, console):
    version = publish(fleet_demo, road(hole(1, 0, 15), hole(2, 15, 50)))
    open_view(console, "Maps")
    expect(console.get_by_text(f"Version {version}, in use")).to_be_visible()
    return console


def another_tab(page):
    tab = page.context.new_page()
    tab.goto(page.url)
    expect(tab.get_by_label("Name of the map")).to_be_visible()
    expect(title(tab)).not_to_have_text("north")
    return tab


def test_each_tab_keeps_its_own_changes_whatever_the_others_do(editor):
    idle, busy = another_tab(editor), another_tab(editor)
    rename(editor, "first")
    rename(busy, "second")
    editor.wait_for_function("() => Object.values(localStorage).join().includes('first')")
    idle.reload()
    idle.close(run_before_unload=True)
    for tab, name in ((editor, "first"), (busy, "second")):
        tab.reload()
        expect(title(tab)).to_have_text(name)
    expect(busy.locator(".notice")).to_contain_text("unsaved changes from 1 other tab")


def test_a_line_that_is_being_drawn_outlasts_a_reload(editor):
    editor.get_by_role("group", name="Add").get_by_role("button", name="Course").click()
    for x in (200, 300, 400):
        editor.get_by_role("application", name="Map").click(position={"x": x, "y": 200})
    editor.reload()
    press(editor, "Finish")
    expect(editor.get_by_role("region", name="Selected")).to_contain_text("3 points")


def test_a_whole_map_replaces_unsaved_work_only_when_asked_to(editor):
    rename(editor, "mine")
    question = editor.get_by_role("dialog", name="Replace your map with this file?")
    for answer, name in (("Cancel", "mine"), ("Replace", "park")):
        import_file(editor, "park.geojson", json.dumps(road()).encode())
        press(question, answer)
        expect(title(editor)).to_have_text(name)


def test_publishing_from_an_older_version_says_what_came_between(fleet_demo, editor):
    began, dialog = in_use(fleet_demo), editor.get_by_role("dialog")
    rename(editor, "mine")
    zone = feature("speed_zone", course="lane", from_m=5, to_m=25, limit_kmh=8)
    theirs = publish(fleet_demo, road(hole(1, 0, 15), hole(2, 15, 50), zone))
    press(editor, "Save draft")
    expect(editor.locator(".notice")).to_contain_text("Saved as version")
    editor.reload()
    expect(editor.get_by_text(f"There is a newer draft: version {theirs + 1}")).to_be_visible()
    press(editor, "Open the draft")
    expect(title(editor)).to_have_text("mine")
    press(editor, "Publish")
    expect(dialog).to_contain_text(f"began from version {began}. Published since, and not in it")
    expect(dialog).to_contain_text(f"version {theirs} (")
    expect(dialog).to_contain_text("It removes the 8 km/h speed zone at 5 m of “lane”.")
    expect(dialog).to_contain_text("which is in use by cart-1")
    latest = publish(fleet_demo, road())
    press(dialog, "Publish")
    expect(dialog).to_contain_text(f"Version {latest} was published meanwhile")
    assert in_use(fleet_demo) == latest


def test_cancel_during_the_check_publishes_nothing(fleet_demo, editor):
    before, dialog = in_use(fleet_demo), editor.get_by_role("dialog")
    rename(editor, "mine")
    press(editor, "Publish")
    expect(dialog).not_to_contain_text("Published since")
    children = psutil.Process(fleet_demo.process.pid).children()
    # The relay and the demo's carts are started alike, but with other priorities.
    (checker,) = (each for each in children if each.nice() == os.nice(0) + _NICENESS)
    checker.suspend()
    try:
        with editor.expect_request("**/publish*"):
            press(dialog, "Publish")
        press(dialog, "Cancel")
        expect(editor.locator(".notice")).to_contain_text("Cancelled.")
    finally:
        checker.resume()
    fleet_demo.api("POST", f"maps/{before}/publish")  # waits its turn behind the other
    assert fleet_demo.api("GET", "maps")["items"][0]["published_ms"] is None


def test_a_map_is_valid_once_the_sample_of_another_site_is_removed(fleet_demo, editor):
    verdict = editor.get_by_role("region", name="Check")
    import_file(editor, "ring.geojson", RING.read_bytes())
    ring = next(iter(parse_site_map(RING.read_bytes()).courses))
    expect(editor.get_by_role("button", name=ring).first).to_be_visible()
    import_file(editor, "real.csv", b"lat,lon\n60.0,10.0\n60.0,10.002\n")
    press(editor.get_by_role("dialog"), "Done")
    expect(verdict).to_contain_text("a map holds one site")
    press(editor, "Add a hole")
    editor.get_by_role("button", name=ring).first.click()
    press(editor, "Remove")
    expect(verdict.get_by_role("heading")).to_have_text("The map passes")
    press(editor, "Save draft")
    version = until(
        lambda: (it := fleet_demo.api("GET", "maps")["items"][0])["in_use"] is False and it
    )
    site = parse_site_map(json.dumps(fleet_demo.api("GET", f"maps/{version['version']}")).encode())
    assert site.courses["real"].line.length_m == pytest.approx(111.6, abs=0.1)
    assert site.courses["real"].holes[0].to_m == pytest.approx(111.6 / 4, abs=1)


def test_cutting_a_course_says_which_holes_it_costs(editor):
    editor.get_by_role("button", name="lane").first.click()
    press(editor, "Edit points")
    editor.keyboard.press("PageDown")
    press(editor, "Cut off before")
    expect(editor.locator(".notice")).to_have_text(
        "That removed hole 1 of “lane”, and shortened hole 2 of “lane” by 5 m. Undo takes it back."
    )


def test_opening_a_loop_says_which_holes_it_costs(editor):
    loop = road(hole(1, 0, 120), hole(2, 120, 150), loop=True)
    import_file(editor, "loop.geojson", json.dumps(loop).encode())
    expect(editor.get_by_text("Changes not saved")).to_be_visible()
    editor.get_by_role("button", name="lane").first.click()
    editor.get_by_label("A loop").uncheck()
    expect(editor.locator(".notice")).to_contain_text(
        "removed hole 2 of “lane”, and shortened hole 1"
    )
