"""Runs the guides on the public data, and writes their outputs and figures into the manual.

Usage: python docs/update_guides.py [GUIDE ...]. It needs Chromium, to take pictures of pages.
"""

import contextlib
import io
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

from PIL import Image

DOCS = Path(__file__).resolve().parent
sys.path.insert(0, str(DOCS.parent))

from examples.public_data import data_folder  # noqa: E402

BLOCK = re.compile(r"```(python|sh|text)\n(.*?)```", re.DOTALL)
FIGURE = re.compile(r"\]\(\.\./figures/([\w-]+)\.png\)")
# The site shows so many letters of a line of code.
TEXT_WIDTH = 85
# So much of the top of each page is shown, in pixels.
PAGE_WIDTH = 720
PAGE_HEIGHTS = {"certificate": 745, "history": 810, "drift": 600, "plan": 1150}


def output_of(language: str, code: str, names: dict[str, object]) -> str:
    """What the Python prints, or the last command."""
    if language == "python":
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(code, names)
        return printed.getvalue()
    output = ""
    for words in (shlex.split(line, comments=True) for line in code.splitlines()):
        if words[0] == "anglewise":
            done = subprocess.run([sys.executable, "-m", *words], capture_output=True, text=True)
            if done.returncode not in (0, 3):
                sys.exit(done.stderr)
            output = done.stdout
    return output


def with_outputs(text: str) -> str:
    """Each block of text gets the first paragraph of what the block before it prints."""
    names: dict[str, object] = {}
    outputs = []

    def updated(block: re.Match[str]) -> str:
        if block[1] != "text":
            outputs.append(output_of(block[1], block[2], names))
            return block[0]
        paragraph = outputs[-1].strip().split("\n\n")[0]
        # A result has been wrapped for a wider terminal, so a long line goes on in the next.
        lines = re.sub(rf"(?<=.{{{TEXT_WIDTH}}}) ?\n", " ", paragraph).splitlines()
        wrapped = "\n".join(textwrap.fill(line, TEXT_WIDTH) for line in lines)
        return f"```text\n{wrapped}\n```"

    return BLOCK.sub(updated, text)


def save_figure(name: str) -> None:
    """The guide has written either the figure, or a page of the same name."""
    picture = Path(f"{name}.png").resolve()
    if not picture.exists():
        options = ["--headless", "--no-sandbox", "--hide-scrollbars", f"--screenshot={picture}"]
        size = f"--window-size={PAGE_WIDTH},{PAGE_HEIGHTS[name]}"
        page = picture.with_suffix(".html").as_uri()
        subprocess.run(
            [shutil.which("chromium"), *options, size, page], check=True, capture_output=True
        )
    Image.open(picture).convert("RGB").quantize().save(DOCS / "figures" / picture.name)


for guide in sorted((DOCS / "guides").glob("*.md")):
    if guide.stem in sys.argv[1:] or len(sys.argv) == 1:
        data = data_folder().resolve()
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            Path("data").symlink_to(data)
            text = with_outputs(guide.read_text(encoding="utf-8"))
            guide.write_text(text, encoding="utf-8")
            for name in FIGURE.findall(text):
                save_figure(name)
