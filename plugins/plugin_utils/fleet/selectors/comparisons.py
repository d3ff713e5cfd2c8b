"""Comparisons that fail on every host, for the type or the spelling of a value."""

from __future__ import annotations

from ..model import TOPOLOGY
from .host_values import ENTRY, HostValues, Path, written
from .spelling import as_literal, folded, unquoted
from .terms import FLAG, LIST, MAPPING, NUMBER, TEXT, Fault, Term, entry_of, kind_of, values_of

TEXT_TESTS = {"starts_with": str.startswith, "ends_with": str.endswith, "contains": str.__contains__}


def check_text_test(hosts: HostValues, function: str, whole: Term, part: Term) -> None:
    if whole.kind not in (None, TEXT, *([LIST] if function == "contains" else [])):
        fix = f"write contains(keys({whole}), {part})" if whole.kind == MAPPING else "compare it with == or >"
        raise Fault(f"calls {function} on {whole}, which is {whole.kind}; {fix}")
    if function == "contains":
        for member in whole.members or [entry_of(whole)]:
            check_comparison(hosts, member, part)
    texts, holds = [value for value in values_of(hosts, whole) if isinstance(value, str)], TEXT_TESTS[function]
    if part.kind == TEXT and part.value and not any(holds(text, part.value) for text in texts):
        for text in (text for text in texts if holds(text.casefold(), part.value.casefold())):
            raise Fault(f"looks for {part} in {whole}, which differs from {as_literal(text)} in letter case; match it")


def check_comparison(hosts: HostValues, one: Term, other: Term, ordered: bool = False) -> None:
    key, given = (other, one) if one.value is not None or one.members else (one, other)
    if key.value is not None:
        raise Fault(f"compares two values, {one} and {other}; write the host's key without quotes")
    kinds = {key.kind} if key.kind else set(map(kind_of, values_of(hosts, key) if ordered else ()))
    if given.kind and kinds and given.kind not in kinds:
        kind = min(kinds)
        raise Fault(f"compares {key}, which is {kind}, with {given.kind}; {_retyped(key, kind, given)}")
    if key.path and given.kind in (TEXT, NUMBER, FLAG) and given.value is not None and not ordered:
        _check_spelling(hosts, key, key.path, given)


def _check_spelling(hosts: HostValues, key: Term, path: Path, given: Term) -> None:
    if twin := hosts.like(given.value, path):
        raise Fault(f"compares {key} with {given}, but {twin.host} has {as_literal(twin.value)}; write that")
    if given.value in values_of(hosts, entry_of(key)):
        raise Fault(f"compares {key}, which is a list, with one entry; write contains({key}, {given})")
    _check_not_a_list(hosts, key, given)
    if given.value == "" and (path[0] in TOPOLOGY or path[:-1] == ("labels",)):
        raise Fault(f"compares {key} with '', but a key that is left empty is null; write `null`")
    # For a group's scope a label stands in for the key of its name, but not here.
    twin_path = path[1:] if path[0] == "labels" else ("labels", *path)
    if path[-1] in TOPOLOGY and path[:-1] in ((), ("labels",)) and given.value not in values_of(hosts, key):
        for seen in (seen for seen in hosts.at(twin_path) if seen.value == given.value):
            raise Fault(f"asks for {key}, but {seen.host} has {given} as its {written(twin_path)}; write that")


def _check_not_a_list(hosts: HostValues, key: Term, given: Term) -> None:
    """Everywhere else, text with commas may stand for a list."""
    parts, had = [part.strip() for part in str(given.value).split(",")], values_of(hosts, key)
    if len(parts) > 1 and given.value not in had and any(part in had for part in parts):
        fix = f"write contains([{', '.join(map(as_literal, parts))}], {key})"
        raise Fault(f"takes {given} for one value; {'test each by itself' if key.path and ENTRY in key.path else fix}")


def _retyped(key: Term, kind: str, given: Term) -> str:
    if kind == FLAG:
        return "! binds first, so write !(A == B), and join tests with && or ||"
    if LIST in (kind, given.kind):
        return f"write contains({key}, {given})" if kind == LIST else f"write contains([...], {key})"
    if kind == TEXT and given.value is not None:
        return f"write {as_literal(folded(given.value))}"
    if kind == NUMBER and given.value is not None and unquoted(given.value) - {"true", "false"}:
        return f"write `{folded(given.value)}`"
    return f"compare it with {kind}" + (", such as `16`" if kind == NUMBER else "")
