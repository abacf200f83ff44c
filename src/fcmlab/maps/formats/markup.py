"""XML from users, parsed without entities."""

from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from fcmlab.errors import InputError


def parse_xml(text: str) -> Element:
    try:
        root: Element = fromstring(text.lstrip())
    except DefusedXmlException:
        raise InputError(
            "it declares XML entities, which can expand without bound; remove its DOCTYPE"
        ) from None
    except ParseError as fault:
        raise InputError(f"the XML is damaged ({fault}); save it again") from None
    return root
