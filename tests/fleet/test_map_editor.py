"""The console's Maps view in Chromium, against `paddock fleet demo`."""

import math
import re
import secrets

import pytest
from console_rig import open_view, until
from playwright.sync_api import expect

from paddock_core.site.geodesy import LocalFrame
from paddock_core.site.site_map_file import parse_site_map
from paddock_maps.checks.check import check_conflicts, read_for_check

pytestmark = pytest.mark.browser
MARKUP = "<img src=x onerror=alert(1)>"


def press(where, name):
    where.get_by_role("button", name=name, exact=True).click()


def type_into(page, label, value):
    page.get_by_label(label, exact=True).fill(str(value))
    page.keyboard.press("Enter")


def drag(page, grip, right_px, down_px):
    box = grip.bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + right_px, y + down_px, steps=4)
    page.mouse.up()


def verdict(page):
    return page.get_by_role("region", name="Check").get_by_role("heading")


def stored(demo, version, facility="north"):
    return demo.api("GET", f"/api/facilities/{facility}/maps/{version}")


def on_server(demo, version, facility="north"):
    reply = demo.http.get(f"{demo.url}/api/facilities/{facility}/maps/{version}")
    return parse_site_map(reply.content)


def test_a_drive_becomes_a_course_that_is_mended_published_adopted_and_rolled_back(
    fleet_demo, console
):
    page, dialog = console, console.get_by_role("dialog")
    open_view(page, "Maps")
    expect(page.get_by_text("Version 1, in use")).to_be_visible()

    def driven_m():
        points = fleet_demo.api("GET", "carts/cart-1/track?limit=1000")["items"]
        return sum(point["speed_mps"] or 0 for point in points)

    until(lambda: driven_m() > 50)
    press(page, "Import")
    dialog.get_by_label("Track").select_option("cart-1")
    dialog.get_by_label("Name of the course").fill(MARKUP)
    press(dialog, "Import")
    expect(dialog.get_by_role("heading", name=MARKUP)).to_be_visible()
    expect(dialog).to_contain_text("Thinned the line")
    press(dialog, "Done")

    for kind in ("speed zone", "waiting zone", "hole"):
        press(page, f"Add a {kind}")
    type_into(page, "To (m)", 20)
    press(page, "Add a hole")
    start = page.get_by_label("From (m)")
    expect(start).to_have_value("20")
    type_into(page, "From (m)", 10)
    expect(page.get_by_role("alert").filter(has_text="Hole 1 lies from 0 to 20 m")).to_be_visible()
    expect(start).to_have_value("20")
    type_into(page, "From (m)", 24)
    drag(page, page.get_by_role("slider", name="Start"), 0, 200)
    expect(page.locator(".notice")).to_contain_text("Holes cannot overlap")
    expect(start).to_have_value("20")
    expect(verdict(page)).to_have_text("The map passes")

    page.get_by_role("button", name=MARKUP).click()
    drag(page, page.locator(".grip.new").first, 420, 0)
    expect(verdict(page)).to_contain_text("to mend")
    flags = page.get_by_role("img", name=re.compile("The curve at .* is too tight"))
    page.get_by_role("button", name="Show", exact=True).first.click()
    expect(flags.first).to_be_in_viewport()
    expect(page.get_by_role("button", name="Publish")).to_be_disabled()
    # How far the cart has come decides whether the detour has one sharp corner, or three.
    for left in reversed(range(flags.count())):
        page.get_by_role("button", name="Widen it").first.click()
        expect(flags).to_have_count(left)
    expect(verdict(page)).to_have_text("The map passes")

    press(page, "Publish")
    press(dialog, "Publish")
    second, first = (page.get_by_role("listitem", name=f"Version {n}") for n in (2, 1))
    expect(second).to_contain_text("In use")
    made = on_server(fleet_demo, 2).courses[MARKUP]
    assert [hole.number for hole in made.holes] == [1, 2]
    assert (made.holes[0].to_m, len(made.speed_zones)) == (made.holes[1].from_m, 1)
    expect(second).to_contain_text("On 1 cart: cart-1")

    press(first, "Roll back")
    press(dialog, "Roll back")
    expect(page.get_by_text("Version 1, in use")).to_be_visible()
    expect(first).to_contain_text("On 1 cart: cart-1")
    assert fleet_demo.api("GET", "carts/cart-1")["reported"]["map_version"] == 1


def test_a_file_is_imported_and_edited_by_keyboard_and_outlasts_a_reload(fleet_demo, console):
    page, keys = console, console.keyboard
    page.goto(f"{fleet_demo.url}/#/south/maps")
    expect(page.get_by_text("Version 1, in use")).to_be_visible()

    def enter(name, *then):
        page.get_by_role("button", name=name).last.press("Enter")
        for key in then:
            keys.press(key)

    def import_file(text):
        file = {"name": "spur.csv", "mimeType": "text/csv", "buffer": text.encode()}
        page.get_by_label("File", exact=True).set_input_files(file)
        enter("Import")

    frame = LocalFrame(35.2, 128.6)
    angles = [math.pi * step / 12 for step in range(13)]
    turn = [(130 + 2 * math.sin(angle), -2 * math.cos(angle)) for angle in angles]
    places = [frame.to_geodetic(*point) for point in [(90, -2), *turn, (90, 2)]]
    enter("Import")
    import_file("45.12345;7.12345\n45.12445;7.12345\n")
    expect(page.get_by_role("dialog")).to_contain_text("cannot be told apart")
    import_file("Lat;Lon\n" + "".join(f"{lat};{lon}\n" for lat, lon in places).replace(".", ","))
    enter("Done")
    expect(verdict(page)).to_have_text("1 problem to mend")
    enter("Widen it")
    expect(verdict(page)).to_have_text("The map passes")

    enter("Edit points", "Shift+ArrowLeft", "Shift+ArrowLeft", "Enter", "Delete", "Control+z")
    expect(page.get_by_role("application", name="Point 2")).to_be_focused()
    enter("Add a hole")
    page.get_by_role("slider", name="End").press("Shift+ArrowRight")
    enter("Show the whole map")
    page.get_by_role("group", name="Add").get_by_role("button", name="Charger").press("Enter")
    keys.press("Enter")
    type_into(page, "Name", "Shed")
    expect(page.get_by_role("region", name="Check")).to_contain_text("The charger “Shed” is")
    enter("Area")
    for x, y in ((60, 120), (680, 120), (680, 600), (60, 600)):
        page.get_by_role("application", name="Map").click(position={"x": x, "y": y - 30})
    enter("Finish")
    expect(verdict(page)).to_have_text("The map passes")

    page.reload()
    expect(page.get_by_text("Changes not saved")).to_be_visible()
    enter("Save draft")
    expect(page.get_by_text("Version 2", exact=True).first).to_be_visible()
    spur = on_server(fleet_demo, 2, "south").courses["spur"]
    start = frame.to_local(
        *on_server(fleet_demo, 2, "south").frame.to_geodetic(*spur.line.points[0])
    )
    assert start == pytest.approx((86, -2), abs=0.01)
    assert spur.holes[0].to_m - spur.holes[0].from_m == pytest.approx(
        spur.line.length_m / 4 + 10, abs=1
    )
    kinds = [each["properties"]["kind"] for each in stored(fleet_demo, 2, "south")["features"]]
    assert kinds[-4:] == ["course", "hole", "charger", "area"]


def test_a_viewer_sees_the_map_and_its_versions_but_no_tools(fleet_demo, chromium):
    login = "starter", secrets.token_hex(8)
    account = {"name": login[0], "password": login[1], "roles": {"north": "viewer"}}
    fleet_demo.api("POST", "/api/users", account)
    with fleet_demo.console(chromium, login=login) as page:
        open_view(page, "Maps")
        page.get_by_role("button", name="Hole 1").first.click()
        press(page, "Versions")
        expect(page.get_by_role("listitem", name="Version 1")).to_contain_text("In use")
        expect(page.get_by_role("button", name=re.compile("Publish|Import|Roll"))).to_have_count(0)
        expect(page.locator(".grip")).to_have_count(0)


RANDOM_EDITS = """async (folder) => {
  const names = ["plan", "reshape", "stretches", "easing"];
  const modules = await Promise.all(names.map((name) => import(`${folder}/${name}.js`)));
  const all = Object.assign({}, ...modules);
  let seed = 7;
  const dice = (sides) => (seed = (seed * 48271) % 2147483647) % sides;
  const place = () => [127.1 + dice(1500) / 1e6, 37.1 + dice(1500) / 1e6];
  const sites = [];
  for (let round = 0; round < 40; round++) {
    const props = { name: "a", loop: round % 2 === 0 };
    const first = all.newItem("course", props, [Array.from({ length: 6 }, place)]);
    let plan = all.withItem({ head: { name: "t" }, items: [] }, first);
    for (let step = 0; step < 14; step++) {
      const course = plan.items[0];
      const [count, line] = [course.lines[0].length, all.lineOf(plan, course)];
      const [at, kind] = [dice(count), ["hole", "speed_zone"][dice(2)]];
      const added = all.newStretch(plan, course, kind, dice(Math.ceil(line.length)));
      plan = added ? all.withItem(plan, added) : plan;
      const edits = [
        () => all.spliced(plan, course, 0, at, 1, [place()]),
        () => all.spliced(plan, course, 0, at + 1, 0, [place()]),
        () => (count > 3 ? all.spliced(plan, course, 0, at, 1) : plan),
        () => all.reshaped(plan, course, { ...course, props: { ...props, loop: !dice(2) } }),
        () => (step < 3 && all.eased(plan, course, line.stations[at])?.plan) || plan,
      ];
      plan = edits[dice(edits.length)]();
    }
    sites.push(JSON.stringify(all.toSite(plan)));
  }
  return sites;
}"""


def test_no_run_of_edits_makes_a_conflict(console):
    readings = [read_for_check(s.encode()) for s in console.evaluate(RANDOM_EDITS, "/web/maps")]
    assert sum(len(reading.features) for reading in readings) > 300
    assert [check_conflicts(reading).problems for reading in readings] == [()] * 40
