"""Which side a reply says has more. Only known forms of statement are read, so that anything else is unread."""

import re

from numerosity.observers.language import replies
from numerosity.observers.language.number_reading import with_digits
from numerosity.observers.language.replies import ITEMS, LEAD_IN

# In the patterns below, each mention of a side, such as "the left-hand panel", has become L or R.
_CHOICES = {"L": "a", "R": "b"}
_OTHER_SIDE = {"L": "R", "R": "L"}
_NOT_A_SIDE = re.compile(
    r"\b(?:all|that's|that is|you're|you are|i'm|i am) right\b|\bright (?:answer|now|away)\b"
    r"|\b(?:left to right|right to left)\b|\b(?:top|bottom|upper|lower)[ -](?:left|right)\b"
)
_PANEL = r"(?:hand|side|panel|one|image|picture|half|box|square|group|array|set)"
_SIDE = re.compile(rf"\b(?:the )?(?:{_PANEL} (?:on|to|at) the )?(left|right)(?:most)?(?:[ -]{_PANEL}){{0,3}}(?:'s)?\b")
_CLAUSE_END = re.compile(
    r"([,;:.!=—–→]| - |\b(?:but|while|whereas|because|since|although|though|so|therefore|thus|hence|and)\b)"
)
_SIDE_AS_ASIDE = re.compile(r"\(([LR])\)")
_ASIDE = re.compile(r" ?\([^()]{0,200}\)")
_COMPARED_WITH = re.compile(r"\b(?:than|(?:compared|comparison|relative) (?:to|with)|unlike|versus|vs)\b")

_THINGS = rf"(?:(?:white|black|individual|distinct|separate|total|visible) )?{ITEMS}"
_AMOUNT = rf"(?:(?:total|overall|{ITEMS}) )?(?:number|count|quantity|amount|total|set|group)(?: of {_THINGS})?"
# "More" must be about the number of items: "more empty space" and "more large dots" are not.
_PHRASE_ENDS = r"(?=$| (?:on|in|is|are|appears?|overall|of them|present|visible|here|by)\b)"


def _comparison(quantifiers: str, adjectives: str) -> re.Pattern[str]:
    return re.compile(
        rf"\b(?:{quantifiers})(?: {_THINGS}| numerous)?{_PHRASE_ENDS}"
        rf"|\b(?:{adjectives}) {_AMOUNT}{_PHRASE_ENDS}"
        rf"|\b{_AMOUNT}(?: (?:on|in) [LR])? is (?:\w+ly |much )?(?:{adjectives}){_PHRASE_ENDS}"
    )


_MORE = _comparison("more|most|majority of(?: the)?", "(?:great|larg|high|bigg)(?:er|est)")
_FEWER = _comparison("fewer|fewest|less|least", "(?:small|low)(?:er|est)|lesser")
# "L outnumbers R", "L has twice as many", "R is outnumbered by L"
_OUTNUMBERS = re.compile(
    r"([LR]) (?:\w+ly )?(?:outnumbers?|wins|has (?:\w+ ){0,2}(?:twice|times) as many)\b|outnumbered by ([LR])"
)
_NOT_AS_MANY = re.compile(r"(?:\bnot|n't)( have| contain)? as many\b([^,.;]{0,40}?) as\b")
_MORE_THAN_A_NUMBER = re.compile(r"\b(?:more|fewer|less) than \d")
_DENIAL = re.compile(rf"{replies.NEGATION.pattern}|\bno (?:more|fewer|less)\b")
_TIE = re.compile(r"\b(?:same (?:number|count|amount)|(?:are|is) (?:\w+ )?the same$|equal(?![ -]size)|tied?|neither)\b")
# "L", "I think it's on L", "L is my answer"
_SIDE_ALONE = re.compile(rf"{LEAD_IN}(?:on |in )?([LR])(?: does| is (?:the|my) (?:final )?answer| is correct)?")
_GIVES_REASON = re.compile(r"because|since|not\b|with\b|as\b|it has|which has")
_REFERS_BACK = re.compile(r"(?:which|it|that|has|contains)\b")
_COUNT = rf"(\d{{1,3}})(?: {_THINGS})?"
# "L: 7", "L has 7 dots"
_COUNT_AFTER_SIDE = re.compile(
    rf"([LR])(?: count)?[ :=,(|\n-]{{1,4}}(?:(?:has|contains|shows|there are|i count|i see|only|about) ){{0,2}}{_COUNT}"
    r"(?= ?(?:[,;.)|\n]|$|and|while|whereas|but|vs|[LR]))"
)
# "7 dots on L"
_COUNT_BEFORE_SIDE = re.compile(rf"\b{_COUNT} (?:on|in) ([LR])")


def side_in(reply: str) -> str:
    """`a` if the reply's final answer is left, `b` if it is right, and an empty text if it has no clear answer."""
    written = replies.final_sentences(reply)
    sentences = [_with_side_letters(sentence) for sentence in written]
    claimed: set[str] = set()
    has_wavered = False
    for index, sentence in enumerate(sentences):
        is_last = index == len(sentences) - 1
        if replies.DOUBT.search(sentence) or replies.SECOND_THOUGHT.search(sentence):
            has_wavered = has_wavered or bool(claimed) or is_last
            claimed = set()
        if replies.DOUBT.search(sentence) or replies.NOT_ASSERTED.search(sentence):
            continue
        if not is_last and _is_heading(sentence, sentences[index + 1]):
            continue
        sides, is_conclusion = _claims(sentence, claimed)
        # A last word settles a line of reasoning, but not a list of both options.
        is_last_word = is_last and _is_side_alone(sentence) and not _is_side_alone(sentences[index - 1])
        if sides and (is_conclusion or is_last_word):
            claimed = sides
        else:
            claimed |= sides
        if is_last and index > 0 and _stops_midway(written[index], sentence, sides):
            return ""
    if not claimed and not has_wavered:
        claimed = _side_with_larger_count("\n".join(sentences))
    return _CHOICES[claimed.pop()] if len(claimed) == 1 else ""


def _with_side_letters(sentence: str) -> str:
    sentence = _NOT_A_SIDE.sub("_", sentence.replace("the right answer", "the answer"))
    return with_digits(_SIDE.sub(lambda mention: mention[1][0].upper(), sentence))


def _is_side_alone(sentence: str) -> bool:
    return bool(_SIDE_ALONE.fullmatch(sentence.rstrip(".!")))


def _stops_midway(written: str, sentence: str, sides: set[str]) -> bool:
    """Whether a last sentence was cut off. After other sentences, "The right panel" may well be the start of one."""
    if not replies.is_unfinished(written):
        return False
    if sentence in _CHOICES:
        return True
    return not sides and not re.search(rf"{_COUNT}$", sentence)


def _is_heading(sentence: str, following: str) -> bool:
    """A line with only a side's name, above a line that counts that side."""
    return sentence in _CHOICES and bool(re.search(r"\d", following)) and not re.search("[LR]", following)


def _claims(sentence: str, earlier: set[str]) -> tuple[set[str], bool]:
    """The sides that a sentence says have more, and whether it says so as a conclusion.

    A tie, or the denial of an `earlier` claim, counts for both sides, so that it leaves the reply unread.
    """
    sentence = _ASIDE.sub("", _SIDE_AS_ASIDE.sub(r"\1", sentence))
    sentence = _NOT_AS_MANY.sub(r" fewer\2 than", sentence)
    parts = [part.strip() for part in _CLAUSE_END.split(sentence)]
    joiners = ["", *parts[1::2]]
    clauses = [(joiner, clause) for joiner, clause in zip(joiners, parts[::2], strict=True) if clause]
    is_list_of_sides = len({match[1] for _, clause in clauses if (match := _SIDE_ALONE.fullmatch(clause))}) > 1
    sides: set[str] = set()
    subject = ""
    for index, (joiner, clause) in enumerate(clauses):
        main_part = _COMPARED_WITH.split(clause)[0].strip()
        named = set(re.findall("[LR]", main_part))
        if named:
            subject = named.pop() if len(named) == 1 else ""
        elif not (_REFERS_BACK.match(clause) or clause.startswith(("there are", "with"))):
            subject = ""
        alone = _SIDE_ALONE.fullmatch(clause)
        if _TIE.search(clause):
            sides |= {"L", "R"}
        elif _DENIAL.search(clause):
            is_denied = _side_compared(main_part, subject) or re.search(r"(?:not|n't) (?:on )?[LR]$", clause)
            if is_denied and subject in earlier | sides:
                sides |= {"L", "R"}
        elif alone and not is_list_of_sides:
            if index == len(clauses) - 1:
                is_answer = index == 0 or joiner != "and"
            else:
                next_joiner, next_clause = clauses[index + 1]
                has_reason = _GIVES_REASON.match(next_joiner) or _GIVES_REASON.match(next_clause)
                is_answer = "answer" in clause or (index == 0 and bool(has_reason))
            if is_answer:
                sides.add(alone[1])
        elif _MORE_THAN_A_NUMBER.search(clause) or re.search(r"\d more\b(?!.{0,30} than)", clause):
            continue  # "more than 5" and "3 more" go on with a count, and compare no sides
        elif side := _side_compared(main_part, subject) or _side_that_outnumbers(clause):
            sides.add(side)
    return sides, bool(replies.CONCLUSION.search(sentence))


def _side_compared(clause: str, subject: str) -> str:
    """The side with more, if the clause says that its subject has more or fewer."""
    says_more, says_fewer = bool(_MORE.search(clause)), bool(_FEWER.search(clause))
    if not subject or says_more == says_fewer:
        return ""
    return subject if says_more else _OTHER_SIDE[subject]


def _side_that_outnumbers(clause: str) -> str:
    match = _OUTNUMBERS.search(clause)
    return (match[1] or match[2]) if match else ""


def _side_with_larger_count(text: str) -> set[str]:
    """For a reply that gives one count for each side, and no other number."""
    if len(re.findall(r"\d+", text)) != 2 or replies.NEGATION.search(text) or replies.NOT_ASSERTED.search(text):
        return set()
    counts = {side: int(count) for count, side in _COUNT_BEFORE_SIDE.findall(text)}
    if len(counts) != 2:
        counts = {side: int(count) for side, count in _COUNT_AFTER_SIDE.findall(text)}
    if len(counts) != 2:
        return set()
    return {side for side, count in counts.items() if count == max(counts.values())}
