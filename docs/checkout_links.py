"""A MkDocs hook. `site/` lies beside `docs/`, so links to the checkout's files work as they are."""

import re


def on_page_markdown(markdown, **_):
    markdown = re.sub(r"!\[([^]]*)\]\((\.\./[^)]*)\)", r'<img alt="\1" src="\2">', markdown)
    return re.sub(r"\[([^]]*)\]\((\.\./[^)]*)\)", r'<a href="\2">\1</a>', markdown)
