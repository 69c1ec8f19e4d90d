"""Sphinx settings. Nothing here needs a network."""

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
napoleon_use_ivar = True
napoleon_use_rtype = False
