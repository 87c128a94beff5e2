"""Matching of a column name to its subject, the column that it describes: "mass" for "mass_err".

A name matches if it is the whole name of another column plus modifiers, such as "err", "2" and "upper".
"""

import re
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import combinations
from unicodedata import normalize

_MAX_MODIFIERS = 8  # Per name, since every subset of them is tried.
_STD_PHRASE = re.compile(
    r"(?<![a-z])(?:st(?:d|andard)?[ ._]*(?:dev(?:iation)?|err(?:or)?)|s\.[de](?:\.m)?)(?![a-z])", re.I
)
_TOKEN = re.compile(r"[\u03c3δΔ±%+/]|[^\W\d_\u03c3δΔ]+|\d+(?:\.\d+)?|(?<![^\W_])-|-(?![^\W_])")
# Catalogs join these to a name without a separator, as in "masserr1", "errx" and "w1sigmpro".
_JOINED = re.compile(
    "(err(?!s$|ors$)(?:or)?|unc(?:ert(?:ainty)?)?|sig(?!n)(?:ma)?|std(?:ev)?|(?<!^[re])sd$|(?:up)?lim$"
    "|m(?:ax|in(?!us))(?:imum)?)"
)
_UNIT_SUFFIX = re.compile(r"(?<=.)(?:\s*[(\[]([^()\[\]]*)[)\]]|[_ ]([kcmnµμu][gml]|[mµμu]L|pp[mbt]))$")
_VALUE_WORDS = {"obs", "observed", "measured", "value"}  # "errx" describes "obsx".
# "x_sd" describes "x_mean" only if that is the target. Otherwise the two are often separate features.
_TARGET_WORDS = _VALUE_WORDS | {"mean", "avg", "average", "median", "estimate", "est", "best"}


@lru_cache(maxsize=4096)  # Several rules tokenize each name.
def tokenize_name(name: str) -> tuple[str, ...]:
    """Split `name` into lowercase words, numbers and symbols."""
    name = re.sub(r"\+/?[-\u2212]", "±", normalize("NFKC", name)).replace("\u2212", "-").replace(" - ", " ")
    name = _STD_PHRASE.sub(" sd ", re.sub(r"(?<=[a-z])(?<![Ss]t)(?=[A-Z])|(?<=t)(?=[A-Z])", " ", name))
    return tuple(part for word in _TOKEN.findall(name) for part in _JOINED.split(word.lower()) if part)


def split_unit(name: str) -> tuple[str, str]:
    """Split "mass (g)" or "mass_kg" into its stem and its unit or other text in brackets, or ""."""
    match = _UNIT_SUFFIX.search(name := normalize("NFKC", name))  # Brackets may be full-width.
    return (name[: match.start()], (match[1] or match[2] or "").strip()) if match else (name, "")


class SubjectIndex:
    """Finds the subjects of a name among a table's `names`, of which `target` may be one."""

    def __init__(self, names: Sequence[str], target: str | None) -> None:
        self._names, self._target = names, target

    @cached_property  # Most tables have no name that needs it.
    def _names_by_key(self) -> dict[str, list[str]]:
        """The names, by their joined tokens. A name also matches without its unit and a word such as obs."""
        exact, aliases = defaultdict(list), defaultdict(list)
        for name in self._names:
            exact["".join(tokenize_name(name))].append(name)
            stem = "".join(tokenize_name(split_unit(name)[0]))
            words = "|".join(sorted(_TARGET_WORDS if name == self._target else _VALUE_WORDS, reverse=True))
            for alias in {stem, re.sub(rf"^(?:{words})|(?:{words})$", "", stem)}:
                aliases[alias].append(name)
        return {**aliases, **exact}

    def iter_matches(self, name: str, modifiers: Container[str]) -> Iterator[tuple[str, tuple[str, ...]]]:
        """Yield each subject of `name` with the `modifiers` that `name` adds to it, longest subject first."""
        parses = []
        whole = tokenize_name(name)
        for tokens in dict.fromkeys([whole, tokenize_name(split_unit(name)[0])]):
            if (
                tokens != whole
                and len(suffix := whole[len(tokens) :]) > 1
                and all(t in modifiers for t in suffix)
            ):
                continue  # The brackets hold modifiers and no unit, as in "mass err (2s)".
            indices = [i for i, token in enumerate(tokens) if token in modifiers][-_MAX_MODIFIERS:]
            counts = range(1, min(len(indices) + 1, len(tokens)))
            parses += [(tokens, removed) for count in counts for removed in combinations(indices, count)]
        for tokens, removed in sorted(parses, key=lambda parse: len(parse[1])):
            key = "".join(token for i, token in enumerate(tokens) if i not in removed)
            subjects = [subject for subject in self._names_by_key.get(key, []) if subject != name]
            # Letter case breaks a tie: T_err describes T, not t.
            for subject in [subject for subject in subjects if subject in name] or subjects:
                yield subject, tuple(tokens[i] for i in removed)
