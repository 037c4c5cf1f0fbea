"""CloudWatch's filter patterns, as far as its manual describes them."""

import json
import re
import shlex
from fnmatch import fnmatchcase
from functools import cache

from tests.fake_aws.wire import RefusalError

_TOKEN = re.compile(r'\s*(\(|\)|&&|\|\||\$\.([\w.\[\]]+) (=|!=|<) ("[^"]*"|\d+))')


@cache
def matcher(pattern):
    if len(pattern) > 1024:
        raise RefusalError("InvalidParameterException", "The pattern is too long")
    if not pattern.startswith("{"):
        terms = shlex.split(pattern)
        needed = [term for term in terms if not term.startswith("?")]
        either = [term[1:] for term in terms if term.startswith("?")]
        return lambda text: all(t in text for t in needed) if needed or not either else any(t in text for t in either)
    inner = pattern.strip("{} ")
    if _TOKEN.sub("", inner).strip():
        raise RefusalError("InvalidParameterException", "Invalid filter pattern")
    test = _any_of(_TOKEN.findall(inner))

    def matches(text):
        try:
            return test(json.loads(text))
        except ValueError:
            return False  # As for an event that was cut.

    return matches


def _any_of(tokens):
    options = [[]]
    while tokens and tokens[0][0] != ")":
        whole, path, operator, wanted = tokens.pop(0)
        if whole == "||":
            options.append([])
        elif whole == "(":
            options[-1].append(_any_of(tokens))
            tokens.pop(0)
        elif path:
            options[-1].append(_comparison(path, operator, json.loads(wanted)))
    return lambda event: any(all(test(event) for test in option) for option in options)


def _comparison(path, operator, wanted):
    def test(value):
        try:
            for step in re.findall(r"\w+", path):
                value = value[int(step) if step.isdigit() else step]
        except (KeyError, IndexError, TypeError):
            return False
        equal = fnmatchcase(value, wanted) if isinstance(wanted, str) else value == wanted
        return value < wanted if operator == "<" else equal == (operator == "=")

    return test
