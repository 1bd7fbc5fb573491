"""How many items a reply says there are. Only known forms of statement are read, so that anything else is unread."""

import math
import re
from dataclasses import dataclass
from enum import IntEnum
from http import HTTPStatus

from numerosity.observers.language import replies
from numerosity.observers.language.replies import ITEMS, LEAD_IN

_UNITS = "one two three four five six seven eight nine"
_TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = dict(zip(f"zero {_UNITS} {_TEENS} {_TENS}".split(), [*range(20), *range(20, 100, 10)], strict=True))
_UNIT = f"(?:{_UNITS.replace(' ', '|')})"
_BELOW_HUNDRED = f"(?:(?:{_TENS.replace(' ', '|')})[ -]{_UNIT}|{'|'.join(_VALUES)})"
_NUMBER_WORDS = re.compile(rf"\b(?:(?:a|{_UNIT}) hundred(?:(?: and)? {_BELOW_HUNDRED})?|{_BELOW_HUNDRED})\b")
_PRONOUN_ONE = re.compile(r"\b(?:(?:this|that|each|every|no|which|the|another|any) one|one (?:by one|another|at a))\b")
# "a 512x512 image", "5-pointed", "2D", "95%", and directions that would pass for parts of the image
_NOT_A_COUNT = re.compile(
    r"\b\d{1,5} ?[x×] ?\d{1,5}(?= (?:image|picture|pixel|px))|\b\d{1,3}[ -](?:pointed|sided|point(?= star))\b"
    r"|\b[23]-?d\b|\b\d{1,3} ?%|\bleft to right\b|\btop to bottom\b"
)
_HTTP_ERRORS = {str(status.value) for status in HTTPStatus if status >= 400}

# A whole number that is not part of "2.5", "1,000", "-3", "10+", "10-12" or "gpt-4".
_NUMBER = r"(?<![\w.+/-])(?<!\d,)(?P<count>\d{1,6})(?:\.0)?(?![\w+/%-]|[.,]\d)"
_ABOUT = r"(?:(?:about|approximately|around|roughly|exactly|only|just|a total of) |~ ?)?"
# Any word may describe the items, except those that join phrases or that speak of groups of items.
_LOOKS = (
    r"(?!(?:of|and|or|in|on|at|to|per|with|the|an?|is|are|has|have|for|more|other|rows?|columns?|pairs?|dozen|thousand"
    r"|million)\b)[a-z][a-z-]{1,20}"
)
_NEUTRAL = r"(?:distinct|separate|individual|different|visible|total|geometric|identical|simple|single)"
_THINGS = rf"(?P<kind>(?:{_LOOKS},? ){{0,4}}{ITEMS})\b"
_ANY_ITEM = re.compile(rf"(?:{_NEUTRAL},? )*(?:shape|object|item|element|thing|figure)s?")
_COUNT_ENDS = r"(?= ?(?:$|[.,;:!(]| of them| in (?:the|this) (?:image|picture)))"

# "7", "I think it's 7.", "7 (4 and 3)"
_ALONE = re.compile(rf"{LEAD_IN}{_ABOUT}{_NUMBER}(?: \([^()]{{1,200}}\))?(?:,? not \d+)?[.!]?")
# "the total is 7", "7 shapes in all", "so there are 7"
_TOTALS = [
    re.compile(pattern)
    for pattern in (
        rf"\b(?:answer|total|final count)(?: (?:number|count))?(?: of {ITEMS})?(?: in (?:the|this) \w+)?"
        rf"(?: is| of| would be| comes to)?(?: ?[:=])? {_ABOUT}{_NUMBER}(?: {_THINGS}|{_COUNT_ENDS})",
        rf"{_NUMBER}(?: {_THINGS})? (?:in total|in all|altogether|total(?! \w))",
        rf"\b(?:so|therefore|thus|hence|in total|in all|altogether|(?:that|which|this) (?:makes|gives)|making"
        rf"|giving),? "
        rf"{LEAD_IN}(?:there are |there is |i count |i see |we have |the image (?:has|contains) )?{_ABOUT}{_NUMBER}"
        rf"(?: {_THINGS}|{_COUNT_ENDS})",
    )
]
_SUM = re.compile(rf"= ?{_NUMBER}(?: {_THINGS})?[.!]?$")
_PRESENTS = (
    r"\b(?:there(?: are| is|'s| appears? to be| seems? to be)"
    r"|(?:i|we|you)(?: can| have|'ve)?(?: \w+ly)? (?:see|count|counted|get|got|find|found|identify|detect"
    r"|observe|spot|have)"
    r"|(?:image|picture|it)(?: \w+ly| appears to| seems to)? (?:ha(?:s|ve)|(?:contain|show|depict|display|feature)s?"
    r"|consists of)|(?:image|picture|background) (?:of|with))"
)
_ONLY_PLACES_THEM = (
    r"$|[.,:!]| \(| (?:and|on|in|against|scattered|spread|arranged|(?:are|is|can be) (?:visible|present|shown|seen))\b"
)
# "there are 7 dots", "7 dots on black", "the number of items is 7"
_STATEMENTS = [
    re.compile(pattern)
    for pattern in (
        rf"{_PRESENTS} {_ABOUT}{_NUMBER} {_THINGS}",
        rf"(?:^|: ){LEAD_IN}{_ABOUT}{_NUMBER} {_THINGS}(?={_ONLY_PLACES_THEM})",
        rf"(?:{_PRESENTS}|^(?:the )?(?:count|number|result)(?: is|:| comes to)|^{ITEMS}:|it's|it is"
        rf"|(?:number|count) of {ITEMS}(?: \w+){{0,4}}(?: is|:)) {_ABOUT}{_NUMBER}{_COUNT_ENDS}",
    )
]
# "more than 7", "7 to 9"
_BOUND = re.compile(r"\b(?:than|least|most|over|under|up to|between|nearly|almost|\d+ to|\d+ ?[-–]) ?\d")
_PART_OF_IMAGE = re.compile(
    r"\b(?:left|right|top|bottom|upper|lower|middle|corner|half|side|quadrant|row|column|cluster|group|edge|first"
    r"|second|third|here|so far|per|in each|each[.,]|rest|remaining|continue|(?:rows|columns|groups"
    r"|clusters|pairs|sets) (?:of|with))"
    r"(?!\w)"
)
_IN_ADDITION = re.compile(
    rf"\b(?:missed|another|additional|also|plus|as well as|along with|besides|\d+ (?:more|others?))\b"
    rf"|\b(?:and|with|but) (?:(?:an?|some|several|many|a few) (?:{_LOOKS} )?(?:{ITEMS}|ones)|more|others)\b"
)
# What follows one of these describes the items that were just counted: "7 shapes: 4 dots and 3 stars".
_BREAKDOWN = re.compile(
    r"(?:[:(—]| - )(?! ?(?:and|plus|or)\b)|\b(?:arranged|forming|including|consisting)\b"
    r"|, (?:each|all|\d+ of which|located|placed|positioned|spread|scattered)\b"
)


class _Scope(IntEnum):
    """How surely a count covers the whole image."""

    PART = 0  # "4 on the left", or several numbers with no total
    ONE_KIND = 1  # "4 circles", which is the answer only if no other kind is counted
    WHOLE = 2  # "4 shapes", or "4"
    TOTAL = 3  # "4 in total", or "so the answer is 4"


@dataclass(frozen=True)
class _Claim:
    scope: _Scope
    count: float = math.nan
    kind: str = ""


def number_in(reply: str) -> float:
    """The count that is the reply's final answer, in digits or English words. NaN if it has no clear answer."""
    sentences = [_with_counts_only(sentence) for sentence in replies.final_sentences(reply)]
    if len(sentences) == 1 and sentences[0] in _HTTP_ERRORS:
        return math.nan
    answer: _Claim | None = None
    for index, sentence in enumerate(sentences):
        is_last = index == len(sentences) - 1
        if replies.DOUBT.search(sentence):
            answer = None
            continue
        if replies.SECOND_THOUGHT.search(sentence):
            answer = None
            if is_last and replies.is_unfinished(sentence) and sentence.startswith("let"):
                return math.nan  # cut off while it was counting
            if not _IN_ADDITION.search(sentence):
                sentence = replies.SECOND_THOUGHT.split(sentence)[-1].lstrip(",:.—- ")
        claim = _claim(sentence)
        if is_last and replies.is_unfinished(sentence) and (claim is None or claim.scope == _Scope.PART):
            return math.nan
        if claim is None:
            continue
        # A last number on its own settles a line of reasoning, but not a list of numbers.
        if is_last and _ALONE.fullmatch(sentence) and not _ALONE.fullmatch(sentences[index - 1]):
            answer = claim
        else:
            answer = _updated(answer, claim)
    return answer.count if answer else math.nan


def with_digits(text: str) -> str:
    """The text, in lower case, with its English numbers below 1,000 written in digits."""
    text = _PRONOUN_ONE.sub("it", text)
    return _NUMBER_WORDS.sub(lambda words: str(_value_of(words[0])), text)


def _value_of(words: str) -> int:
    value = 0
    for word in re.split("[ -]", words):
        if word == "hundred":
            value = 100 * max(value, 1)
        else:
            value += _VALUES.get(word, 0)
    return value


def _with_counts_only(sentence: str) -> str:
    sentence = re.sub(r"\b(?:a|one) single\b", "1", sentence)
    sentence = re.sub(r"(?<!half )\ba dozen\b", "12", sentence)
    sentence = re.sub(
        r"^there are no (?=(?:shapes|objects|items)(?: in th\w+ (?:image|picture))?\.?$)", "there are 0 ", sentence
    )
    return " ".join(_NOT_A_COUNT.sub("", with_digits(sentence)).split())


def _claim(sentence: str) -> _Claim | None:
    """What one sentence says of the count. None if it says nothing."""
    if alone := _ALONE.fullmatch(sentence):
        return _Claim(_Scope.TOTAL if "answer" in sentence else _Scope.WHOLE, float(alone["count"]))
    if not re.search(r"\d", sentence):
        return _Claim(_Scope.PART) if _IN_ADDITION.search(sentence) and re.search(ITEMS, sentence) else None
    if replies.NOT_ASSERTED.search(sentence) or _BOUND.search(sentence):
        return _Claim(_Scope.PART)
    if total := _stated_total(sentence):
        return total
    return _plain_statement(sentence)


def _stated_total(sentence: str) -> _Claim | None:
    matches = [match for pattern in _TOTALS for match in pattern.finditer(sentence)]
    if not matches:
        return None
    last = max(matches, key=lambda match: match.start("count"))
    clause_before = re.split("[,;]", sentence[: last.start("count")])[-1]
    after = _BREAKDOWN.split(sentence[last.end("count") :])[0]
    if _is_partial(clause_before + after) or re.search(r"\d", after) or replies.NEGATION.search(clause_before):
        return _Claim(_Scope.PART)
    return _Claim(_Scope.TOTAL, float(last["count"]))


def _plain_statement(sentence: str) -> _Claim | None:
    total = _SUM.search(sentence)
    heading = sentence.split(":")[0] if ":" in sentence else ""
    if total and not _is_partial(heading):
        return _Claim(_Scope.WHOLE, float(total["count"]))
    matches = [match for pattern in _STATEMENTS if (match := pattern.search(sentence))]
    if not matches:
        # "3 rows of 4" counts a part. "1, 2, 3" and "2 of them overlap" say nothing of the whole.
        return _Claim(_Scope.PART) if _is_partial(sentence) else None
    first = min(matches, key=lambda match: match.start("count"))
    before = sentence[: first.start("count")]
    after = _BREAKDOWN.split(sentence[first.end("count") :])[0]
    if re.search(r"\d", before + after) or _is_partial(before + after) or replies.NEGATION.search(before):
        return _Claim(_Scope.PART)
    kind = first.groupdict().get("kind")
    if kind and not _ANY_ITEM.fullmatch(kind):
        return _Claim(_Scope.ONE_KIND, float(first["count"]), kind)
    return _Claim(_Scope.WHOLE, float(first["count"]))


def _is_partial(text: str) -> bool:
    return bool(_PART_OF_IMAGE.search(text) or _IN_ADDITION.search(text))


def _updated(answer: _Claim | None, claim: _Claim) -> _Claim:
    """The answer so far, after one more claim. Its count is NaN while the claims disagree."""
    if answer is None or claim.scope == _Scope.TOTAL:
        return claim
    if claim.scope >= _Scope.WHOLE and answer.scope >= _Scope.WHOLE:
        return answer if claim.count == answer.count else _Claim(_Scope.WHOLE)
    if claim.scope == _Scope.WHOLE:
        return claim
    if answer.scope >= _Scope.WHOLE:
        # What follows a count of the whole breaks it down, unless it is larger.
        return _Claim(_Scope.WHOLE) if claim.count > answer.count else answer
    return answer if claim == answer else _Claim(_Scope.PART)
