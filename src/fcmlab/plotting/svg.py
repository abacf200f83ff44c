"""Shrink matplotlib's SVG to about a quarter of its size, for pages that hold many figures."""

import re
from base64 import b32encode
from hashlib import sha256
from xml.etree.ElementTree import Element, SubElement, fromstring, tostring

SVG, XLINK = "http://www.w3.org/2000/svg", "http://www.w3.org/1999/xlink"


def minify_svg(drawing: bytes, title: str) -> str:
    """The same SVG drawing with classes for styles, rounded coordinates and fewer groups.

    `title` becomes its label for screen readers. Clipping is dropped, so a figure must draw nothing
    beyond the limits of its axes.
    """
    root = fromstring(drawing)
    styles: dict[str, str] = {}
    _minify_element(root, styles)
    root.attrib |= {"xmlns": SVG, "xmlns:xlink": XLINK, "role": "img", "aria-label": title}
    root.set("stroke-linejoin", "round")
    SubElement(root, "style").text = "".join(f".{name}{{{rule}}}" for name, rule in styles.items())
    return tostring(root, encoding="unicode")


def _hashed_name(text: str) -> str:
    """A short id or class name from a hash of the text, so all figures of a page agree on it."""
    return "_" + b32encode(sha256(text.encode()).digest()).decode()[:6]


def _minify_element(element: Element, styles: dict[str, str]) -> None:
    """Shorten an element and its descendants in place, and drop or merge what can be.

    The CSS rule of each new class is added to `styles`, by the name of the class.
    """
    element.tag, element.tail = element.tag.removeprefix(f"{{{SVG}}}"), None
    if element.tag not in ("text", "tspan"):
        element.text = None
    _shorten_attributes(element.tag, element.attrib, styles)
    children: list[Element] = []
    for child in element:
        _minify_element(child, styles)
        if child.tag in ("metadata", "style", "clipPath"):
            continue
        is_bare_group = child.tag == "g" and not child.attrib
        for part in list(child) if is_bare_group else [child]:
            if not children or not _try_merge(children[-1], part, styles):
                children.append(part)
    element[:] = children
    marks = {(child.tag, child.get("class", "")) for child in children}
    if not element.attrib and len(children) > 2 and len(marks) == 1 and children[0].tag == "use":
        for child in children:  # markers inherit their style
            element.set("class", child.attrib.pop("class", ""))


def _shorten_attributes(tag: str, attributes: dict[str, str], styles: dict[str, str]) -> None:
    """Shorten one element's attributes in place, and move its inline style into `styles`.

    Coordinates are rounded, clipping is dropped, and only a path keeps an id, which is hashed.
    """
    attributes.pop("clip-path", None)
    if link := attributes.pop(f"{{{XLINK}}}href", None):
        attributes["xlink:href"] = f"#{_hashed_name(link[1:])}" if link.startswith("#") else link
    name = attributes.pop("id", "")
    if tag == "path" and name:
        attributes["id"] = _hashed_name(name)
    if style := attributes.pop("style", None):
        style = re.sub(r"(font(-family)?: [^;]*')(?=;|$)", r"\1, sans-serif", style)
        attributes["class"] = _hashed_name(style)
        styles[attributes["class"]] = style.replace(": ", ":").replace("; ", ";")
    if attributes.get("transform", "").startswith("rotate(-0 "):
        del attributes["transform"]
    digits = 2 if "id" in attributes else 1  # markers are small, and are drawn once
    for key in attributes.keys() & {"d", "x", "y"}:
        short = re.sub(r"-?\d+\.\d+", lambda n: f"{round(float(n[0]), digits):g}", attributes[key])
        attributes[key] = re.sub(r"\s*([MLCQz])\s*", r"\1", short).strip()


def _try_merge(last: Element, new: Element, styles: dict[str, str]) -> bool:
    """Merge `new` into `last` if both are groups, or unfilled lines, of the same class.

    Returns whether they were merged.
    """
    if (last.tag, last.get("class"), [*last.attrib]) != (new.tag, new.get("class"), [*new.attrib]):
        return False
    if new.tag == "g" and new.keys() == ["class"]:
        last.extend(new)
        return True
    if new.keys() == ["d", "class"] and styles[new.attrib["class"]].startswith("fill:none"):
        last.attrib["d"] += new.attrib["d"]
        return True
    return False
