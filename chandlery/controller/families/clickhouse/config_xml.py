"""Renders nested mappings as ClickHouse's configuration files."""

from collections.abc import Mapping
from xml.etree.ElementTree import Element, SubElement, indent, tostring


def render_xml(root_tag: str, values: Mapping[str, object]) -> str:
    """Returns the file. A key that begins with @ is an attribute, and a list repeats its tag."""
    indent(root := _fill_element(Element(root_tag), values))
    return tostring(root, "unicode")


def _fill_element(element: Element, value: object) -> Element:
    if not isinstance(value, Mapping):
        element.text = str(value)
        return element
    for key, inner in value.items():
        if key.startswith("@"):
            element.set(key[1:], inner)
            continue
        for item in inner if isinstance(inner, list) else [inner]:
            _fill_element(SubElement(element, key), item)
    return element
