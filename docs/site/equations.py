"""A MkDocs hook that turns TeX into MathML, which browsers draw with no script and no network."""

import html
import logging
import re

from math_core import LatexError, LatexToMathML

log = logging.getLogger("mkdocs.hooks.equations")
converter = LatexToMathML()

# As the extension pymdownx.arithmatex marks them: a div for $$...$$, and a span for $...$.
EQUATION = re.compile(r'<(div|span) class="arithmatex">(.*?)</\1>', re.DOTALL)
WIDE_SPACE = re.compile(r"\\q?quad\b")


def on_page_content(content, page, **_):
    def as_mathml(match):
        try:
            tex = html.unescape(match[2])
            return displayed(tex) if match[1] == "div" else converter.convert_with_local_state(tex, displaystyle=False)
        except LatexError as error:
            log.warning("%s has a faulty equation: %s", page.file.src_uri, error)
            return match[0]

    return EQUATION.sub(as_mathml, content)


def displayed(tex):
    """MathML never breaks a line, so the parts that a wide space separates each get an element of their own."""
    parts = [converter.convert_with_local_state(part, displaystyle=True) for part in WIDE_SPACE.split(tex)]
    return f'<div class="equation">{"".join(parts)}</div>'
