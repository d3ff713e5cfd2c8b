"""Finds what a `where` test cannot mean.

JMESPath takes a bare or double-quoted word for a key, gives null for a missing key, and finds values of two types
unequal. So a slip makes `==` false for every host, and `!=` true.
"""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils.values import shown, suggestion
from .. import libraries
from ..libraries import Node
from .comparisons import TEXT_TESTS, check_comparison, check_text_test
from .host_values import KEY, HostValues
from .spelling import as_literal, folded, unquoted
from .terms import FLAG, HOST_KEYS, KINDS, LIST, MAPPING, NUMBER, TEXT, Fault, Term, entry_of, literal_term, values_of

_RESULTS = {"length": NUMBER, "to_number": NUMBER, "to_string": TEXT, **dict.fromkeys(TEXT_TESTS, FLAG)}
_HOST = Term(MAPPING, ())


def fault_of(expression: str, hosts: HostValues) -> str | None:
    try:
        _Check(hosts).test(libraries.syntax_tree(expression), _HOST)
    except Fault as fault:
        return f"{shown(expression)} {fault}"
    except RecursionError:
        return f"{shown(expression)} has too many parts; for a long list, write contains(['a', 'b'], name)"
    return None


def _nodes(node: Node) -> Iterator[Node]:
    yield node
    for child in node["children"] if node["type"] != "slice" else ():
        yield from _nodes(child)


def _word(node: Node) -> str | None:
    """The text of a key, or of keys with dots between them."""
    parts = node["children"] if node["type"] == "subexpression" else [node]
    return ".".join(part["value"] for part in parts) if all(part["type"] == "field" for part in parts) else None


def _meant(word: str, kind: str | None) -> str:
    if word.lower() in ("null", "none"):
        return "`null`"
    is_json = word.isdigit() if kind == NUMBER else kind != TEXT and word.lower() in ("true", "false")
    return f"`{word.lower()}`" if is_json else as_literal(word)


class _Check:
    def __init__(self, hosts: HostValues) -> None:
        self._hosts = hosts

    def test(self, node: Node, at: Term) -> None:
        """Of a part that is taken as true or false."""
        if node["type"] in ("and_expression", "or_expression"):
            for child in node["children"]:
                self.test(child, at)
            return
        term = self.term(node, at)
        if term.value is not None and term.kind != FLAG:
            raise Fault(
                f"tests {term} alone, which is alike for every host; compare a key with it, as in KEY == {term}"
            )
        for value in values_of(self._hosts, term):
            if isinstance(value, str) and unquoted(value) == {"false"}:
                raise Fault(
                    f"takes the text {as_literal(value)} of {term} for true; write {term} != {as_literal(value)}"
                )

    def term(self, node: Node, at: Term) -> Term:
        kind, children = node["type"], node["children"]
        if kind == "literal":
            return literal_term(node["value"])
        if kind == "field":
            return self._key(node["value"], at)
        if kind in ("current", "identity", "slice"):
            return at
        if kind == "index":
            return entry_of(at)
        if kind in ("subexpression", "pipe", "index_expression", "flatten"):
            return self._chain(node, at)
        if kind in ("projection", "filter_projection"):
            return self._projection(children, at)
        if kind == "comparator":
            left, right = self._operands(children, at)
            check_comparison(self._hosts, left, right, ordered=node["value"] not in ("eq", "ne"))
            return Term(FLAG)
        if kind == "not_expression":
            self.test(children[0], at)
            return Term(FLAG)
        if kind == "function_expression":
            return self._call(node["value"], children, at)
        return self._other(node, at)

    def _other(self, node: Node, at: Term) -> Term:
        kind, children = node["type"], node["children"]
        if kind == "expref":  # its function chooses what it applies to
            return Term()
        terms = [self.term(child, at) for child in (children[:1] if kind == "value_projection" else children)]
        if kind in ("and_expression", "or_expression") and terms[0].value is not None:
            raise Fault(f"joins {terms[0]} to more by || or &&; write contains([{terms[0]}, ...], KEY) for any of them")
        return Term(LIST, members=terms) if kind == "multi_select_list" else Term()

    def _chain(self, node: Node, at: Term) -> Term:
        if node["type"] == "subexpression" and node["children"][0]["type"] == "not_expression":
            keys = ".".join(one["value"] for one in _nodes(node) if one["type"] == "field")
            raise Fault(f"applies ! to the part before the dot only; write !({keys})")
        if at.path == () and (word := _word(node)):
            self._refuse_dotted(*word.partition(".")[::2], len(node["children"]))
        for child in node["children"]:
            at = self.term(child, at)
        return at

    def _refuse_dotted(self, mapping: str, key: str, parts: int) -> None:
        """A dot in the name of a label or a resource is read as a step into it."""
        for seen in self._hosts.at((mapping, KEY)) if parts > 2 and mapping in HOST_KEYS else ():
            if folded(seen.value) == folded(key):
                raise Fault(
                    f'parts {key} at its dots, but {seen.host} has it as one key; write {mapping}."{seen.value}"'
                )

    def _projection(self, children: list[Node], at: Term) -> Term:
        entry = entry_of(self.term(children[0], at))
        self.term(children[1], entry)
        for condition in children[2:]:
            self.test(condition, entry)
        return Term()

    def _key(self, name: str, at: Term) -> Term:
        if at.path == () and name in HOST_KEYS:
            return Term(KINDS.get(HOST_KEYS[name][0], MAPPING), (name,))
        if name == "null":  # a key that nothing has, so it does mean null
            return Term()
        if at.path == ():
            labels = [f"labels.{one.value}" for one in self._hosts.at(("labels", KEY))]
            exact = next((label for label in labels if folded(label) == folded(f"labels.{name}")), None)
            fix = f"did you mean {exact}?" if exact else suggestion(name, [*HOST_KEYS, *labels])
            raise Fault(f"asks for the key {shown(name)}, which no host can have; {fix}")
        if at.kind not in (None, MAPPING):
            fix = (
                "write || for or, or put parentheses" if at.kind == FLAG else f"for the text, write {as_literal(name)}"
            )
            raise Fault(f"asks for the key {shown(name)} of {at}, which is {at.kind}; {fix}")
        if at.path and not self._hosts.at((*at.path, KEY)) and (plain := self._hosts.at(at.path)):
            had = f"{plain[0].host} has {as_literal(plain[0].value)} there"
            raise Fault(f"asks for the key {shown(name)} of {at}, but {had}; compare {at} itself")
        if at.path and (twin := self._hosts.like(name, (*at.path, KEY))):
            raise Fault(f"asks for {at}.{name}, but {twin.host} has {at}.{twin.value}; write that")
        return Term(path=at.path and (*at.path, name))

    def _operands(self, nodes: list[Node], at: Term) -> list[Term]:
        """Of two, where one is about the host, a word in the other that is no key was meant as a value."""
        for node, other in (nodes, nodes[::-1]) if len(nodes) == 2 else ():
            if any(self._is_key(one, at) for one in _nodes(other)) and not self._is_bare(_word(other), at):
                for part in node["children"] if node["type"] == "multi_select_list" else [node]:
                    self._refuse_word(_word(part), other, at)
        return [self.term(node, at) for node in nodes]

    def _is_key(self, node: Node, at: Term) -> bool:
        return node["type"] == "current" or (node["type"] == "field" and not self._is_bare(node["value"], at))

    def _is_bare(self, word: str | None, at: Term) -> bool:
        """Whether it is sure to be no key there."""
        if word is None or word == "null":
            return False
        return word.partition(".")[0] not in HOST_KEYS if at.path == () else at.kind not in (None, MAPPING)

    def _refuse_word(self, word: str | None, other: Node, at: Term) -> None:
        """A word that could be a key, such as `storage`, is refused only if a host has it as the other's value."""
        if word is None or word == "null":
            return
        term = self.term(other, at)
        values = [*values_of(self._hosts, term), *values_of(self._hosts, entry_of(term))]
        if self._is_bare(word, at) or word in values:
            meant = as_literal(word) if word in values else _meant(word, term.kind)
            raise Fault(f"takes {word} for a key of the host, as it is bare or in double quotes; write {meant}")

    def _call(self, function: str, arguments: list[Node], at: Term) -> Term:
        if function not in TEXT_TESTS or len(arguments) != 2:
            for argument in arguments:
                self.term(argument, at)
            return Term(_RESULTS.get(function))
        check_text_test(self._hosts, function, *self._operands(arguments, at))
        return Term(FLAG)
