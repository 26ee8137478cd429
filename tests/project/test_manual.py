"""The manual's links resolve, and what it says of the code is what the code declares."""

import ast
import os
import re
import runpy
import subprocess
import sys
from collections import Counter
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

from paddock_core.settings.change import DECLARATIONS
from paddock_fleet_server.domain.carts import cart_states
from paddock_fleet_server.domain.records import AlarmKind

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
PAGES = sorted(DOCS.rglob("*.md"))
EXTENDING = DOCS / "develop/extending.md"
EXAMPLES = sorted((ROOT / "examples/paddock_examples").glob("*.py"))


@cache
def parsed(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text("utf-8"))


def anchors(page):
    """As GitHub makes them: a heading that comes again gets -1, -2 and so on."""
    tokens = parsed(page)
    titles = (tokens[i + 1] for i, token in enumerate(tokens) if token.type == "heading_open")
    texts = ("".join(part.content for part in title.children) for title in titles)
    slugs = Counter(re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-") for text in texts)
    return {f"{slug}-{n}" if n else slug for slug, count in slugs.items() for n in range(count)}


def links(page):
    """Each relative link as it is written, with the file and the anchor that it names."""
    for part in (part for token in parsed(page) for part in token.children or []):
        link = part.attrs.get("href") or part.attrs.get("src")
        if link and not (url := urlsplit(link)).scheme:
            file = (page.parent / unquote(url.path)).resolve() if url.path else page
            yield link, file, unquote(url.fragment)


def broken_links(page):
    return [
        link
        for link, file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]


def git(*arguments):
    return subprocess.check_output(["git", *arguments], cwd=ROOT, text=True).splitlines()


@pytest.fixture(scope="module")
def generated():
    return runpy.run_path(str(DOCS / "generate.py"))["documents"]()


def test_every_relative_link_and_anchor_resolves():
    pages = {*PAGES, *(ROOT / name for name in git("ls-files", "*.md"))}
    assert [f"{page}: {link}" for page in sorted(pages) for link in broken_links(page)] == []


def test_missing_page_picture_or_heading_is_a_broken_link(tmp_path):
    page = tmp_path / "a.md"
    page.write_text(
        "# 1. The `a` page\n\n[x](#1-the-a-page) [x](a.md#gone) [x](b.md) ![x](c.png)\n\n"
        "```sh\n# gone\n```\n"
    )
    assert broken_links(page) == ["a.md#gone", "b.md", "c.png"]


def test_index_links_to_every_page():
    index = DOCS / "README.md"
    assert set(PAGES) - {file for _, file, _ in links(index)} == {index}


def test_pages_that_messages_and_comments_name_exist():
    named = git("grep", "-IhoE", r"docs/[a-z0-9/-]+\.md", "--", ":!CHANGELOG.md")
    assert sorted({name for name in named if not (ROOT / name).exists()}) == []


def test_generated_pages_are_current(generated):
    stale = [name for name, text in generated.items() if (DOCS / name).read_text("utf-8") != text]
    assert stale == [], "run: scripts/run python docs/generate.py"


def test_generated_pages_and_no_others_say_so_under_their_title(generated):
    marked = {p for p in PAGES if p.read_text("utf-8").splitlines()[2].startswith("Generated ")}
    assert marked == {DOCS / name for name in generated if name.endswith(".md")}


def test_settings_that_the_manual_names_exist():
    sections = "|".join({name.split(".")[0] for name in DECLARATIONS})
    pattern = re.compile(rf"(?:`|--set '?)((?:{sections})\.\w+)[`=:]")
    named = {name for page in PAGES for name in pattern.findall(page.read_text("utf-8"))}
    files = (".yaml", ".json", ".png", ".py", ".env", ".csv")
    assert {name for name in named - set(DECLARATIONS) if not name.endswith(files)} == set()


def first_column(heading):
    text = (DOCS / "fleet/rules.md").read_text("utf-8").split(f"\n## {heading}\n")[1]
    cells = re.findall(r"^\| (`.*?) \|", text.split("\n#")[0], re.MULTILINE)
    return [name for cell in cells for name in re.findall(r"`(\w+)`", cell)]


def test_rules_list_the_cart_states_in_the_order_of_the_code():
    assert first_column("A cart's state") == [state for state, _ in cart_states.ROWS]
    assert set(first_column("A cart's state")) == set(cart_states.CartState)


def test_rules_list_every_kind_of_alarm():
    assert sorted(first_column("Alarms")) == sorted(AlarmKind)


def names_for_plugins():
    rows = re.findall(r"^\| `(paddock_[\w.]+)` \| (.*) \|$", EXTENDING.read_text("utf-8"), re.M)
    return {f"{module}.{name}" for module, names in rows for name in re.findall(r"\w+", names)}


def test_examples_import_only_names_that_the_manual_offers_and_those_exist():
    imported = {
        f"{node.module}.{alias.name}"
        for file in EXAMPLES
        for node in ast.walk(ast.parse(file.read_text("utf-8")))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("paddock")
        for alias in node.names
    }
    assert imported
    assert imported - names_for_plugins() == set()
    for name in names_for_plugins():
        resolve_name(name)


def test_topic_of_ones_own_is_recorded_as_the_manual_says(tmp_path):
    [source] = [each.content for each in parsed(EXTENDING) if "GREETING =" in each.content]
    (tmp_path / "hello.py").write_text(source)
    (info := tmp_path / "hello-1.dist-info").mkdir()
    (info / "entry_points.txt").write_text("[paddock.missions]\nhello = hello:SPEC\n")
    path = os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")])
    script = """
import paddock
run = paddock.open_run(paddock.simulate("hello", record=True)["run_dir"])
print([value for _, value in run.messages("/greeting")])
"""
    command, env = [sys.executable, "-c", script], os.environ | {"PYTHONPATH": path}
    printed = subprocess.check_output(command, cwd=tmp_path, env=env, text=True)
    assert printed == "[{'text': 'Hello'}]\n"


def command_lines(page):
    """Those in a block of shell or in a span of code, from the program's name on."""
    blocks = [each.content for each in parsed(page) if each.info == "sh"]
    spans = [p.content for t in parsed(page) for p in t.children or [] if p.type == "code_inline"]
    text = "\n".join([*blocks, *spans]).replace("\\\n", " ")
    return re.findall(r"(?:^|/run )((?:paddock|bag|bag-debug) .*)", text, re.MULTILINE)


def test_commands_and_flags_that_the_manual_shows_exist(generated):
    sections = generated["reference/commands.md"].split("\n## ")[1:]
    flags = {each.split("\n")[0]: re.findall(r"--[\w-]+", each) for each in sections}
    lines = [line for page in PAGES for line in command_lines(page) if " lap" not in line]
    assert lines
    for line in lines:
        named = [name for name in flags if f"{line} ".startswith(f"{name} ")]
        if named:
            assert set(re.findall(r"(?<= )--[\w-]+", line)) <= set(flags[named[0]]), line
        else:
            assert any(name.startswith(f"{line} ") for name in flags), line
