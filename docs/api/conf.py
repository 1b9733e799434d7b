"""Settings for the API reference, which `make api` builds from the docstrings."""

import mdpkit

project = "mdpkit"
release = mdpkit.__version__
extensions = ["sphinx.ext.autodoc", "sphinx.ext.napoleon"]
default_role = "literal"
autodoc_member_order = "bysource"
autodoc_typehints = "none"
napoleon_custom_sections = [("Attributes", "params_style")]  # It allows several names on a line.
html_show_copyright = False
html_theme_options = {"page_width": "1100px", "sidebar_width": "280px"}
