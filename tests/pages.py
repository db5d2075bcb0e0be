"""A report's page, read without a browser."""

import json
import re
from html import unescape

import yoin


def parsed(page):
    """The page's own words, and its data."""
    text, rest = page.split('<script type="application/json" id="data">')
    words = " ".join(unescape(re.sub(r"<[^>]*>", "", text.split("<body>")[1])).split())
    return words, json.loads(rest[: rest.index("</script>")])


def read(source):
    return parsed(yoin.report.html(source))
