"""Pages as Chromium lays them out on a phone, on a desktop and on paper.

`check_pages(paths)` makes every check that all pages must pass, in two launches however many pages
there are, and returns what each page shows.
"""

import json
import os
import re
import shutil
import subprocess
import tempfile
import unicodedata
from html import escape, unescape
from pathlib import Path
from typing import NamedTuple

import pytest

PHONE, DESKTOP = 360, 1200
# The smallest type, in pixels, that counts as legible in a figure.
SMALLEST_TYPE = 8.5

# Each page is put in a frame of each width. The findings come back as the outer page's title.
PROBE = r"""<script>
function inspect(frame) {
  const page = frame.contentDocument;
  const all = (query, root = page) => [...root.querySelectorAll(query)];
  const texts = (query, root) => all(query, root).map(one => one.textContent);
  const style = (one, part) => frame.contentWindow.getComputedStyle(one, part);
  const box = one => one.getBoundingClientRect(), faults = [];
  all("details").forEach(one => one.open = true);
  const width = page.documentElement.clientWidth;
  if (page.documentElement.scrollWidth > width) faults.push("the page scrolls sideways");
  if (page.scripts.length) faults.push("the page has a script");
  for (const one of all("h1, h2, p, div, table, th, td, dt, dd, code, figcaption")) {
    if (box(one).left < 0 || box(one).right > width || one.scrollWidth > one.clientWidth + 1)
      faults.push(`clipped ${one.tagName}: ${one.textContent.slice(0, 60)}`);
  }
  for (const cell of all("td")) {
    const heading = cell.closest("table").tHead.rows[0].cells[cell.cellIndex];
    const label = style(cell, "::before").content;
    if (!box(cell).height) faults.push(`hidden cell: ${cell.textContent}`);
    if (!box(heading).height && label == "none") faults.push(`no heading: ${cell.textContent}`);
  }
  for (const svg of all("svg")) {
    const edge = box(svg), words = all("text", svg), places = words.map(box);
    if (edge.height < 50) faults.push("a figure has collapsed");
    words.forEach((word, k) => {
      const a = places[k], {a: x, b: y} = word.getScreenCTM();
      const size = parseFloat(style(word).fontSize) * Math.hypot(x, y);
      // A text's box is taller than its letters, so boxes may touch or jut out by a little.
      const slack = size / 4;
      if (size < SMALLEST_TYPE) faults.push(`type of ${size.toFixed(1)} px: ${word.textContent}`);
      if (Math.max(edge.left - a.left, a.right - edge.right, edge.top - a.top,
                   a.bottom - edge.bottom) > slack) faults.push(`cut off: ${word.textContent}`);
      places.slice(0, k).forEach((b, j) => {
        if (Math.min(a.right, b.right) - Math.max(a.left, b.left) > slack &&
            Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > slack)
          faults.push(`overlap: ${word.textContent} and ${words[j].textContent}`);
      });
    });
  }
  return {faults, verdict: texts("h1")[0], rows: all("tbody tr").map(row => texts("td", row)),
    figures: all("figure").map(one => texts("svg text, .key dd", one)),
    prose: texts("h1, h2, p, .key dd, footer dd"), closing: texts("footer").join(""),
    n_stacked: all("thead").filter(one => !box(one).height).length};
}
const iframes = [...document.querySelectorAll("iframe")];
onload = () => document.title = JSON.stringify(iframes.map(inspect));
</script>""".replace("SMALLEST_TYPE", str(SMALLEST_TYPE))


class Shown(NamedTuple):
    """A page at one width. `figures` has the texts of each figure, with the names in its key."""

    faults: list[str]
    verdict: str
    rows: list[list[str]]
    figures: list[list[str]]
    prose: list[str]
    closing: str
    n_stacked: int

    @property
    def cells(self):
        return {cell for row in self.rows for cell in row}


def check_pages(paths):
    """Fail on any fault of layout or print. Returns each page as a phone shows it."""
    pages = [Path(path).read_text(encoding="utf-8") for path in paths]
    on_phone, on_desktop = on_screen(pages, [PHONE, DESKTOP])
    for path, page, narrow, wide in zip(paths, pages, on_phone, on_desktop, strict=True):
        assert not re.search(r'(src|href)="(?!data:|#)', page), f"{path} needs another file"
        assert not narrow.faults, f"{path} on a phone: {narrow.faults[:5]}"
        assert not wide.faults, f"{path} on a desktop: {wide.faults[:5]}"
        assert "anglewise" in narrow.closing, f"{path} has no closing part"
    for path, shown, text in zip(paths, on_phone, in_print(pages), strict=True):
        place = 0
        for cell in (cell for row in shown.rows for cell in row):
            place = text.find(_letters(cell), place)
            assert place >= 0, f"{path} does not print the cell {cell!r}"
            place += len(_letters(cell))
        for words in shown.prose:
            assert _letters(words) in text, f"{path} does not print {words!r}"
    return on_phone


def on_screen(pages, widths):
    """For each width, what each page shows with all its rows unfolded."""
    frames = "".join(
        f'<iframe width="{width}" height="800" srcdoc="{escape(page)}"></iframe>'
        for width in widths
        for page in pages
    )
    with tempfile.TemporaryDirectory() as folder:
        dom = _chromium(Path(folder), frames + PROBE, "--dump-dom")
    found = [
        Shown(**one) for one in json.loads(unescape(re.search("<title>(.*?)</title>", dom)[1]))
    ]
    return [found[start : start + len(pages)] for start in range(0, len(found), len(pages))]


def in_print(pages):
    """The printed text of each page, as it was opened, without white space."""
    reader, mark = _program("pdftotext"), "END-OF-PAGE"
    bodies = (re.search(r"<body.*?>(.*)</body>", page, re.DOTALL)[1] for page in pages)
    joined = "".join(f'{body}<p style="break-before: page">{mark}</p>' for body in bodies)
    with tempfile.TemporaryDirectory() as folder:
        pdf = Path(folder, "pages.pdf")
        _chromium(Path(folder), joined, f"--print-to-pdf={pdf}", "--no-pdf-header-footer")
        text = subprocess.run([reader, "-raw", pdf, "-"], capture_output=True, check=True).stdout
    return _letters(text.decode()).split(mark)[:-1]


def n_sheets(path):
    """How many sheets of the browser's default paper, US Letter, the page prints on."""
    with tempfile.TemporaryDirectory() as folder:
        pdf = Path(folder, "page.pdf")
        body = re.search(r"<body.*?>(.*)</body>", Path(path).read_text("utf-8"), re.DOTALL)[1]
        _chromium(Path(folder), body, f"--print-to-pdf={pdf}", "--no-pdf-header-footer")
        text = subprocess.check_output([_program("pdftotext"), pdf, "-"])
    return text.count(b"\f")


def _letters(text):
    """Without the line breaks and ligatures that typesetting brings."""
    return "".join(unicodedata.normalize("NFKC", text).split())


def _program(name):
    if (found := shutil.which(name)) is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return found


def _chromium(folder, body, *options):
    page = folder / "page.html"
    page.write_text(f'<!DOCTYPE html><meta charset="utf-8"><body>{body}', encoding="utf-8")
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync "
    flags += "--disable-background-networking --disable-component-update --hide-scrollbars"
    flags += " --no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    profile = f"--user-data-dir={folder / 'profile'}"
    command = [_program("chromium"), *flags.split(), profile, *options, page.as_uri()]
    return subprocess.run(command, capture_output=True, check=True, timeout=120).stdout.decode()
