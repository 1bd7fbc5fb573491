"""What is left of a reply in words once its reasoning and its markup are taken away.

A reply can have any length, so no pattern here may scan an unbounded stretch of text more than once.
"""

import json
import re

CUT_SHORT = " [cut short]"
"""Ends a reply that reached its limit of tokens."""

_REASONING = r"(?:think|thinking|thought|reasoning|analysis|scratchpad)"
_REASONING_STARTS = re.compile(rf"[<\[◁]{_REASONING}[>\]▷]|<\|begin_of_thought\|>|<\|channel\|?>(?:analysis|thought)")
_REASONING_ENDS = re.compile(
    rf"[<\[◁]/{_REASONING}[>\]▷]|<\|end_of_thought\|>|<\|channel\|>final<\|message\|>|<channel\|>|assistantfinal"
)
_FAILURE = re.compile(
    r"(?<!made an )(?<!my )(?<!no )(?<!counting )(?<!avoid )(?<!avoid an )(?<!of )(?:error|exception)s?\b"
    r"|\b(?:traceback|errno|http|status code|time ?out|timed out|rate.?limit|quota|too many requests|unauthori[sz]ed"
    r"|forbidden|bad gateway|bad request|unavailable|overloaded|(?:request|call|connection) failed)"
)
_ANSWER_KEYS = ("final_answer", "answer", "total", "count", "number", "side", "choice", "result", "response")
_MARKED_ANSWER = re.compile(
    r"\\boxed\{([^{}]{1,200})\}|<answer>([^<]{1,200})</answer>|<\|begin_of_box\|>([^<]{1,200})<\|end_of_box\|>"
)
_TEX_STYLE = re.compile(r"\\(?:text|textbf|mathrm|mathbf)\{([^{}]{0,200})\}")
_TOKEN_OR_TAG = re.compile(r"<\|?/?[a-z][a-z0-9_]{0,30}\|?>|^assistant:")
_DECORATION = re.compile(r"[*_`$\"“”\[\]]|\\[()\[\]]|(?<![a-z])'|'(?![a-z])|[\u2600-\u27bf\ufe0f\U0001f300-\U0001faff]")
_HEADING = re.compile(r"^#{1,6} ?(.*)", re.MULTILINE)
_LIST_MARK = re.compile(r"^ ?(?:[-•>] |(?:\d{1,3}[.)]|\(?[a-d]\)) (?=[a-z])|step \d{1,2} ?[:.])", re.MULTILINE)
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!vs\.)(?<!approx\.) |\n")

# The readers of sides and of numbers share the public patterns.
ITEMS = (
    r"(?:shape|object|item|element|thing|figure|dot|circle|star|square|triangle|polygon|blob|spot|dis[ck]|ring"
    r"|outline|mark|diamond|hexagon|pentagon|rectangle|oval|ellipse|ball|symbol)s?"
)
NEGATION = re.compile(r"\b(?:not|cannot|never|neither|nor|unable)\b|n't\b")
# After this, no earlier claim stands: "I am not sure", "it is hard to tell".
DOUBT = re.compile(
    r"(?:\bnot|n't) (?:\w+ )?(?:sure|certain|know|clear)\b|\b(?:unsure|uncertain|unclear|no idea|or maybe|or perhaps)\b"
    r"|\b(?:cannot|can't|couldn't|unable to|impossible to|hard to|difficult to|too close to) (?:\w+ )?"
    r"(?:tell|say|determine|decide|call|answer|verify|confirm|view|see (?:the|any|an) image)"
)
# This withdraws earlier claims too, but the same sentence may make a new one: "Wait, there are 9".
SECOND_THOUGHT = re.compile(
    r"\b(?:wait|actually|correction|re-?count\w*|miscounted|missed|mistake|oops|scratch that"
    r"|on (?:a )?(?:second|closer) \w+"
    r"|(?:that's|that is|i was) (?:wrong|incorrect|not right)|let(?: me|'s) (?:\w+ )?(?:count|look))\b|^no[,.]"
)
# Questions, conditions, guesses and reported speech claim nothing.
NOT_ASSERTED = re.compile(
    r"\?|\b(?:if|whether|unless|suppose|assum\w+|could|might|may|maybe|perhaps|possibly|either|or|doubt|unlikely"
    r"|at first|first impression|first glance|initially|seemed|for example|such as|false|when|(?<!second )thought(?!:)"
    r"|you (?:said|say|claim\w*|asked|want)|asks?|the task|the question|need to|have to|(?:will|i'll) (?:check|see))\b"
)
CONCLUSION = re.compile(r"\b(?:so(?! far)|therefore|thus|hence|answer|conclusion|verdict|overall)\b")
# Words that may stand before a bare answer: "I think the answer is".
LEAD_IN = (
    r"(?:(?:i think|i believe|i'd say|i would say|i(?:'d| would)? (?:choose|pick)|i'll go with"
    r"|i'd go with|it's|it is|that's|that is|it looks like"
    r"|looks like|(?:the |my )?(?:final |correct )?(?:answer|choice)(?: is| would be)?|clearly|definitely|probably"
    r"|i guess|(?:i'd |i would |i )?estimate|my (?:best )?(?:guess|estimate|count) is|actually|then|just|only"
    r"|hm+|well|okay|ok|sure),? ){0,4}"
)
_AFTERTHOUGHT = re.compile(r",? i (?:think|guess|believe)(?=[.!]?$)")
_OPENS_A_SENTENCE = re.compile(
    r"(?:the|i|we|there|it|this|then|now|next|but|however|and|so|let|wait|actually|on|in|looking|counting)\b"
)
# No finished reply ends in one of these.
_DANGLING = re.compile(r"(?:[,:;(+=-]|\.\.\.|…|\b(?:and|or|but|the|a|an|of|than|has|have|is|while|with|plus))$")


def is_failure(reply: str) -> bool:
    """Whether the reply is a message about an error, such as a client returns in place of an answer."""
    return bool(_FAILURE.search(_without_markup(_after_reasoning(reply.lower()))))


def final_sentences(reply: str) -> list[str]:
    """The sentences after any tagged reasoning, in lower case. There are none in a failure or an unfinished reply."""
    if reply.endswith(CUT_SHORT):
        return []
    text = _without_markup(_after_reasoning(reply.lower()))
    if _FAILURE.search(text):
        return []
    sentences = [_AFTERTHOUGHT.sub("", sentence.strip()) for sentence in _SENTENCE_END.split(text)]
    sentences = [sentence for sentence in sentences if re.search(r"\w", sentence)]
    if sentences and _DANGLING.search(sentences[-1]):
        return []
    return sentences


def is_unfinished(sentence: str) -> bool:
    """Whether it starts as a sentence and has no end. A label or an entry of a list needs no full stop."""
    if sentence.endswith((".", "!", "?", ")")):
        return False
    return bool(_OPENS_A_SENTENCE.match(sentence)) or sentence.count(" ") > 5


def _after_reasoning(text: str) -> str:
    # A chat template may open the reasoning itself, so a closing tag needs no opening one.
    text = _REASONING_ENDS.split(text)[-1]
    if _REASONING_STARTS.search(text):
        return ""
    return text.strip()


def _without_markup(text: str) -> str:
    text = _from_json(re.sub(r"```(?:json|text)?", "", text).strip())
    text = _TEX_STYLE.sub(r"\1", text)
    marked = [" ".join("".join(groups).split()) for groups in _MARKED_ANSWER.findall(text)]
    if marked and not _FAILURE.search(text):
        text = f"answer: {marked[-1]}"
    text = _TOKEN_OR_TAG.sub(" ", text).replace("’", "'")
    text = re.sub(r"(?<=\d) ?\* ?(?=\d)|\\times", " × ", text)
    text = re.sub(r"[^\S\n]+", " ", _DECORATION.sub("", text))
    text = _HEADING.sub(lambda heading: heading[1].rstrip(":") + ":", text)
    text = _LIST_MARK.sub("", text).replace("answer - ", "answer: ")
    # A label, such as "Answer:", belongs with the line below it.
    return re.sub(r": ?\n\s*", ": ", text).strip()


def _from_json(text: str) -> str:
    """If the text ends in a JSON object, the field that holds its answer. Any other text is returned as it is."""
    if not text.endswith("}"):
        return text
    start = 0 if text.startswith("{") else text.rfind("\n{") + 1
    source = text[start:]
    if source.startswith("{'"):  # as Python prints a dict
        source = source.replace("'", '"')
    try:
        fields = json.loads(source)
    except (ValueError, RecursionError):
        return text
    if fields.get("error"):
        return "error"
    for key in _ANSWER_KEYS:
        if key in fields:
            return str(fields[key])
    return ""
