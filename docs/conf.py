"""Sphinx settings. Nothing here needs a network."""

import re
from importlib.metadata import version as installed

project = "anglewise"
release = installed(project)
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme = "furo"
html_show_copyright = False
myst_heading_anchors = 3

add_module_names = False
autodoc_member_order = "bysource"
autodoc_typehints = "none"
default_role = "literal"
napoleon_custom_sections = [("Attributes", "params_style")]
napoleon_use_rtype = False


def escape_underscores(app, what, name, obj, options, lines):
    """To reStructuredText, a name such as rank_ is a link."""
    lines[:] = [re.sub(r"(?<=[a-z])_(?=,|\*\*)", r"\\_", line) for line in lines]


def setup(app):
    app.connect("autodoc-process-docstring", escape_underscores, priority=900)
