"""The Jinja2 environment and its filters, set up so that log text stays text in HTML and in Markdown."""

import re
from datetime import datetime

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape
from markupsafe import Markup, escape

from denyline_core.cluster.site import label, shown_name
from denyline_core.common import arn, words
from denyline_core.common.times import age, utc_now
from denyline_core.fixes.outline import outline, sentence_of
from denyline_web.rendering.navigation import TABS

_MARKDOWN_SYNTAX = re.compile(
    r"""
      [\\`*_\[\]<>|#!~&]   # emphasis, code, links, HTML, tables and headings
    | @                    # a mention, or an e-mail address that would become a link
    | : (?= // )           # a bare URL that would become a link
    """,
    re.VERBOSE,
)


def _ago(moment: datetime) -> str:
    return age(moment, utc_now())


def _named(principal: str) -> Markup:
    """A short name with its account, since roles of one name are common in several."""
    account = arn.parse(principal).account
    if not account:
        return escape(arn.short(principal))
    return Markup('{} <span class="account">{}</span>').format(arn.short(principal), account)


def _is_arn(name: str) -> bool:
    return bool(arn.parse(name).resource)


def _escape_markdown(text: object) -> str:
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", words.printable(str(text)))


def _code_block(text: str, language: str = "") -> str:
    """Its fence is longer than any run of backticks in the text, so that the text cannot end it."""
    longest_run = max(map(len, re.findall("`+", text)), default=0)
    fence = "`" * max(3, longest_run + 1)
    lines = [words.printable(line) for line in text.split("\n")]
    return "\n".join([fence + language, *lines, fence])


environment = Environment(
    loader=PackageLoader("denyline_web"),
    autoescape=select_autoescape(disabled_extensions=["md"], default=True),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
environment.globals["tabs"] = TABS
environment.tests["arn"] = _is_arn
environment.filters |= {
    "ago": _ago,
    "short": arn.short,
    "named": _named,
    "cluster_label": label,
    "cluster_name": shown_name,
    "counted": words.count,
    "duration": words.duration,
    "listing": words.listing,
    "number": "{:,}".format,
    "outline": outline,
    "sentence": sentence_of,
    "md": _escape_markdown,
    "fenced": _code_block,
}
