"""The names that labs and experiment programs give to each kind of column, as `column_key` writes them."""

import re
from functools import lru_cache
from itertools import product

COUNT_WORDS = ("count", "n", "number", "numerosity", "num", "dots", "items", "ndots", "nitems", "numdots", "dotcount")
FILE_WORDS = ("file", "image", "img", "imagefile", "filename", "picture", "stimulus", "stim", "card")
SIDES = (
    ("a", "b"), ("left", "right"), ("l", "r"), ("1", "2"), ("first", "second"), ("top", "bottom"), ("upper", "lower"),
)  # fmt: skip
_INDIVIDUALS = (
    "subject", "subj", "sub", "participant", "observer", "animal", "individual", "bee", "dog", "monkey", "bird", "fish",
    "chick", "rat", "mouse", "child", "worker", "pp",
)  # fmt: skip


def _with_side(words: tuple[str, ...], side: int) -> set[str]:
    return {name for word, sides in product(words, SIDES) for name in (word + sides[side], sides[side] + word)}


def _with_number(*words: str) -> set[str]:
    return {word + ending for word in words for ending in ("", "n", "nr", "no", "num", "number", "index")}


# For each role, sets of names from the surest to the vaguest. The role's own name comes before them all.
ROLES: dict[str, list[set[str]]] = {
    "subject": [
        {word + ending for word in _INDIVIDUALS for ending in ("", "id", "nr", "no", "name", "code", "number")},
        {"id", "pid", "prolificpid"},
    ],
    "count": [set(COUNT_WORDS) - {"n"} | {"truecount", "setsize", "numberofdots", "numberofitems"}, {"n"}],
    "count_a": [_with_side(COUNT_WORDS, 0), {"left", "a", "first"}],
    "count_b": [_with_side(COUNT_WORDS, 1), {"right", "b", "second"}],
    "small": [{"smaller", "smallcount", "nsmall", "smalln"}],
    "large": [{"larger", "largecount", "nlarge", "largen"}],
    "large_side": [{"largerside"}],
    "choice": [
        {"response", "resp", "key", "keys", "respkey", "responsekey", "keypress", "chosen", "choiceside", "sidechosen"}
        | {"chosenside", "decision", "buttonpressed", "keypressed", "responseside"},
        {"answer", "ans", "button", "pressed", "selected", "selection", "picked"},
    ],
    "correct": [
        {"corr", "iscorrect", "accuracy", "acc", "respacc", "success", "ncorrect", "numcorrect", "correctchoices"}
        | {"choselarger", "pcorrect", "proportioncorrect"}
    ],
    "correct_response": [
        {"correctkey", "correctside", "correctanswer", "correctans", "correctresp", "corrans", "corrkey", "cresp"}
        | {"corrresp", "correctchoice", "targetside"}
    ],
    "chose_b": [{"choseright", "chosesecond", "nchoseb"}],
    "chose_many": [{"many", "nmany", "pmany"}],
    "trials": [{"total", "ntrials", "numtrials", "totaltrials", "ntotal", "totalchoices"}, {"n"}],
    "estimate": [{"estimated", "estimation", "guess", "report", "reported"}],
    "rt": [{"reactiontime", "responsetime", "latency", "resprt", "rtms", "responselatency"}],
    "rule": [],
    "phase": [{"stage", "trialphase", "phasename", "expphase", "experimentphase", "taskphase"}],
    "style_a": [],
    "style_b": [],
    "date": [_with_number("day") | {"sessiondate", "testdate"}],
    "session": [_with_number("session", "sess", "ses") | {"sessionid"}],
    "block": [_with_number("block")],
    "trial": [_with_number("trial")],
    "neuron": [{"unit", "cell", "neuronid", "unitid", "cellid"}],
    "spikes": [{"spikecount", "nspikes", "rate", "firingrate"}, {"response"}],
    "set": [{"control", "stimulusset", "protocol", "controlset", "stimulustype"}],
    "file": [set(FILE_WORDS)],
    "file_a": [_with_side(FILE_WORDS, 0)],
    "file_b": [_with_side(FILE_WORDS, 1)],
}
RESPONSE_ROLES = ("choice", "correct", "chose_b", "chose_many", "estimate", "spikes")
# PsychoPy and E-Prime name a column after the component that took the response: key_resp.keys, Stim.RESP.
_PATTERNS = {
    "choice": r".\.(keys|resp)$",
    "correct": r".\.(corr|acc)$",
    "correct_response": r".\.cresp$",
    "rt": r".\.rt$",
    "spikes": r"^spikes?[\W_]",
}


def column_key(name: str) -> str:
    """`Count A`, `count_a` and `COUNT-A` are one name."""
    return re.sub(r"[\W_]+", "", name).lower()


def without_brackets(name: str) -> str:
    """Without a unit, E-Prime's [Trial], or the number that a repeated name was given."""
    return re.sub(r"(\([^()]*\)|\[[^][]*\])$", "", name).strip() or name


def bare_key(name: str) -> str:
    return column_key(without_brackets(name))


def words_in(name: str) -> list[str]:
    """`NumLeft_2` is num, left and 2."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name)
    return re.findall(r"[^\W\d_]+|\d+", spaced.lower())


@lru_cache(maxsize=4096)
def role_ranks(name: str) -> dict[str, int]:
    """The roles that a column of this name may have. 0 is the role's own name, and larger ranks are vaguer."""
    key, ranks = bare_key(name), {}
    for role, name_sets in ROLES.items():
        matching = [rank for rank, names in enumerate(name_sets, 1) if key in names]
        if key == column_key(role):
            ranks[role] = 0
        elif role in _PATTERNS and re.search(_PATTERNS[role], without_brackets(name), re.IGNORECASE):
            ranks[role] = 1
        elif matching:
            ranks[role] = matching[0]
    return ranks
