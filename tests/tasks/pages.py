"""Read a page as its visitor does, without a browser."""

import re
from html.parser import HTMLParser
from itertools import pairwise
from xml.etree.ElementTree import TreeBuilder

_VOID = {"br", "hr", "img", "input", "link", "meta", "wbr"}
_HOLDERS = {"section", "figure", "table", "tbody", "ul", "ol", "li", "p", "pre", "details", "h1", "h2", "h3", "h4"}
_INLINE = {"a", "b", "bdi", "code", "mark", "small", "span", "strong", "wbr"}


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.builder = TreeBuilder()
        self.feed(html)
        self.body = self.builder.close().find("body")

    def handle_starttag(self, tag, attributes):
        self.builder.start(tag, dict(attributes))
        if tag in _VOID:
            self.builder.end(tag)

    def handle_endtag(self, tag):
        if tag not in _VOID:
            self.builder.end(tag)

    def handle_data(self, data):
        self.builder.data(data)

    def text(self, path="."):
        return " ".join("".join(map(_text, self.body.findall(path))).split())

    def flaws(self):
        """Return what a template leaves when it is given nothing: stray values, and parts that are empty."""
        found = stray_values(self.text())
        found += [f"an empty <{part.tag}>" for part in self.body.iter() if part.tag in _HOLDERS and _is_empty(part)]
        for parent in self.body.iter():
            for part, after in pairwise([*parent, None]):
                if _level(part) and (after is None or 0 < _level(after) <= _level(part)):
                    found.append(f"nothing under {_text(part).strip()!r}")
        return found


def stray_values(text):
    return re.findall(r".{0,30}\b(?:None|nan|NaN|inf)\b.{0,30}", text)


def _text(part):
    if part.tag in ("script", "style"):
        return ""
    inside = (part.text or "") + "".join(_text(child) + (child.tail or "") for child in part)
    return inside if part.tag in _INLINE else f" {inside} "


def _is_empty(part):
    return not _text(part).strip() and part.find("svg") is None


def _level(part):
    return int(part.tag[1]) if re.fullmatch(r"h\d", part.tag) else 0
