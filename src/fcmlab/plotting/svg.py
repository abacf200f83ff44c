"""Matplotlib's SVG at a quarter of its size, fit to stand many times in one page."""

import re
from base64 import b32encode
from hashlib import sha256
from xml.etree.ElementTree import Element, SubElement, fromstring, tostring

SVG, XLINK = "http://www.w3.org/2000/svg", "http://www.w3.org/1999/xlink"


def compact(drawing: bytes, title: str) -> str:
    """The same drawing, with classes for styles, rounded coordinates and fewer groups.

    Clipping is dropped, so a figure must draw nothing beyond the limits of its axes.
    """
    root = fromstring(drawing)
    styles: dict[str, str] = {}
    _tidy(root, styles)
    root.attrib |= {"xmlns": SVG, "xmlns:xlink": XLINK, "role": "img", "aria-label": title}
    root.set("stroke-linejoin", "round")
    SubElement(root, "style").text = "".join(f".{name}{{{rule}}}" for name, rule in styles.items())
    return tostring(root, encoding="unicode")


def _name(text: str) -> str:
    """Short, and the same in every figure of a page."""
    return "_" + b32encode(sha256(text.encode()).digest()).decode()[:6]


def _tidy(element: Element, styles: dict[str, str]) -> None:
    element.tag, element.tail = element.tag.removeprefix(f"{{{SVG}}}"), None
    if element.tag not in ("text", "tspan"):
        element.text = None
    _shorten(element.tag, element.attrib, styles)
    children: list[Element] = []
    for child in element:
        _tidy(child, styles)
        if child.tag in ("metadata", "style", "clipPath"):
            continue
        for part in child if child.tag == "g" and not child.attrib else [child]:
            if not children or not _joined(children[-1], part, styles):
                children.append(part)
    element[:] = children
    marks = {(child.tag, child.get("class", "")) for child in children}
    if not element.attrib and children[2:] and len(marks) == 1 and children[0].tag == "use":
        for child in children:  # markers inherit their style
            element.set("class", child.attrib.pop("class", ""))


def _shorten(tag: str, given: dict[str, str], styles: dict[str, str]) -> None:
    given.pop("clip-path", None)
    if link := given.pop(f"{{{XLINK}}}href", None):
        given["xlink:href"] = f"#{_name(link[1:])}" if link.startswith("#") else link
    name = given.pop("id", "")
    if tag == "path" and name:
        given["id"] = _name(name)
    if style := given.pop("style", None):
        style = re.sub(r"(font(-family)?: [^;]*')(?=;|$)", r"\1, sans-serif", style)
        given["class"] = _name(style)
        styles[given["class"]] = style.replace(": ", ":").replace("; ", ";")
    if given.get("transform", "").startswith("rotate(-0 "):
        del given["transform"]
    digits = 2 if "id" in given else 1  # markers are small, and are drawn once
    for key in given.keys() & {"d", "x", "y"}:
        short = re.sub(r"-?\d+\.\d+", lambda n: f"{round(float(n[0]), digits):g}", given[key])
        given[key] = re.sub(r"\s*([MLCQz])\s*", r"\1", short).strip()


def _joined(last: Element, new: Element, styles: dict[str, str]) -> bool:
    """Add `new` to `last` if both are groups, or unfilled lines, of the same class."""
    if (last.tag, last.get("class"), [*last.attrib]) != (new.tag, new.get("class"), [*new.attrib]):
        return False
    if new.tag == "g" and new.keys() == ["class"]:
        last.extend(new)
        return True
    if new.keys() == ["d", "class"] and styles[new.attrib["class"]].startswith("fill:none"):
        last.attrib["d"] += new.attrib["d"]
        return True
    return False
