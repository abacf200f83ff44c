"""What MkDocs does to each page of the manual before it renders it."""

import re
from pathlib import Path

STUB = Path(__file__).parent.parent / "src/fcmlab/__init__.pyi"


def on_page_markdown(markdown, **_):
    markdown = markdown.replace("<!-- public names -->", public_names())
    # site/ lies beside docs/, so links to the checkout's files work as they are written.
    markdown = re.sub(r"!\[([^]]*)\]\((\.\./[^)]*)\)", r'<img alt="\1" src="\2">', markdown)
    return re.sub(r"\[([^]]*)\]\((\.\./[^)]*)\)", r'<a href="\2">\1</a>', markdown)


def public_names():
    """A directive of mkdocstrings for each public name, in alphabetical order."""
    imports = re.findall(r"^from (\S+) import (\w+)", STUB.read_text(), re.M)
    imports.sort(key=lambda found: found[1].lower())
    return "\n\n".join(f"::: fcmlab{module}.{name}" for module, name in imports)
