"""Parse the XML or JSON of a map file, and report damaged text as an `InputError`."""

import json
from typing import Any
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from fcmlab.errors import InputError


def parse_xml(text: str) -> Element:
    """The root element of an XML text. A text that declares XML entities is refused as unsafe."""
    try:
        root: Element = fromstring(text.lstrip())
    except DefusedXmlException:
        raise InputError(
            "it declares XML entities, which can expand without bound; remove its DOCTYPE"
        ) from None
    except ParseError as fault:
        raise InputError(f"the XML is damaged ({fault}); save it again") from None
    return root


def parse_json(text: str) -> Any:
    """The value in a JSON text."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as fault:
        raise InputError(f"the JSON is damaged ({fault}); save it again") from None
