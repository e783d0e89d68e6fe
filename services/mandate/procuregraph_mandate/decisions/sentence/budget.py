"""Amounts of money in a sentence."""

import re
from collections.abc import Iterator
from functools import partial

from procuregraph_shared.domain.money import CENT, DOLLAR, Micros

from .numbers import NUMBER, QUANTITY, START, Unreadable, read_number
from .phrases import Context, Phrase, Vocabulary

MAX_BUDGET: Micros = 10**9 * DOLLAR - 1

_CODES = (
    "eur|gbp|jpy|cny|rmb|inr|cad|aud|nzd|sgd|hkd|twd|chf|sek|nok|dkk|pln|brl|mxn|ars|clp|zar|krw"
    "|aed|usdt|dai|eth|btc"
)
_PLACES = "canadian|australian|singapore|hong kong|new zealand|nz|taiwan|mexican|euro"
_FOREIGN = (
    rf"[€£¥₹₩₽₺₿]|(?<![a-z])(?:{_CODES}|{_PLACES}|euros|pounds?|quid|pence|yen|yuan|rupees?"
    r"|pesos?|francs?|kronor|kroner|reais|sats)(?![a-z])"
)
_US = r"\$|¢|(?<![a-z])(?:usdc?|(?:us |u\.s\. )?dollars?|bucks?|(?<!per )cents?)(?![a-z])"
_SIGN = rf"(?:\b(?:us|a|au|c|ca|nz|hk|s|sg|r|mx|nt))?\$|[€£¥₹₩₽₺₿]|\b(?:usdc?|{_CODES})"
_UNIT = rf"(?:[ -]?(?:in )?\(?(?:{_US}|{_FOREIGN})(?!\.?[0-9])(?:(?<=[a-z]{{3}})\)(?= |,|$))?)"
_AMOUNT = re.compile(
    rf"(?P<minus>(?<![\w%])-|minus |negative )?(?:(?:{_SIGN}) ?){{1,3}}"
    rf"(?P<after_sign>{NUMBER}|-{NUMBER})"
    rf"(?P<range>(?: ?[-±] ?| to | or )\$?{NUMBER}(?![0-9.]* ?(?:%|per)))?"
    rf"(?P<glued>(?!usd)[^\W_]+| (?:k|m|mm|mil|bn)\b)?{_UNIT}*"
    rf"|{START}(?P<before_unit>{QUANTITY}){_UNIT}+"
    rf"(?P<more> (?:and a half|[0-9]{{2}}(?=[,;]|\.?$)|(?:twenty|fifty|seventy)\b(?![ -]\w)))?"
)
# What is left of "$20", "$1,200", "$0.50" and "$5" once a shell has expanded them.
_BARE = re.compile(
    rf"{START}(?:{QUANTITY}|,[0-9]{{3}}|\S*sh\.[0-9]+)(?= *(?:$|[,;.!)\0](?![0-9])|[a-z]))"
    r"|(?:(?<=under)|(?<=budget of)|(?<=at most)|(?<=than)|(?<=up to)|(?<= for))"
    r"(?= *(?:$|[,;.](?![0-9])))"
)

_SPEND = r"budget(?:'s)?|spend(?:ing)?|pay(?:ing)?"
_RATE = r"(?:per|for each|for every) (?:[0-9,k]+ )?\w+|/ ?(?:[0-9,k]+ )?\w+|each|apiece|an? \w+"
_WORDS = Vocabulary(
    lead=rf"{_SPEND}|cost(?:s|ing)?|price|total|overall|cap(?:ped)?|limit|using|each|per \w+"
    r"|(?:each|every) \w+(?: should| must)? costs?",
    tail=rf"{_RATE}|(?:in )?total|overall|in all|all in|altogether|budget|cap|limit|to spend",
)
# "These orders" are all the rows, so an amount after them is not there to choose some.
_ALL_ROWS = re.compile(r"\b(?:these|this) (?:[0-9]+ )?(?:\w+ )?\w+(?<!ed)(?<!ing) $")
_GOES_FOR = re.compile(
    r"\b(?:(?:ask|request|look|charg|bill|invoic|refund|claim|order|purchas|sell|list|retail)"
    r"(?:e?s?|ed|ings?)|sold|bought|paid|payments?|receipts?|che(?:ck|que)s?) $"
)


def find_budgets(text: str) -> Iterator[Phrase]:
    for amount in _AMOUNT.finditer(text):
        context = _WORDS.around(text, *amount.span())
        introduced = context.bound == "upper" or context.says("for|with|cap(?:ped)?|limit|total")
        clear = not _may_describe_rows(context) and (
            context.says(f"{_SPEND}|per|each|apiece")
            or (introduced and (context.opens or context.closes))
            or (context.opens and context.closes)
            or (context.closes and context.says("at least|minimum|between|at|costing"))
        )
        if clear or amount["before_unit"] not in ("a", "an"):
            yield context.phrase(partial(_read, amount, context), doubtful=not clear, blocks=True)


def _may_describe_rows(context: Context) -> bool:
    """In "flag refunds under $50", nobody has agreed to spend $50."""
    if context.says("budget|keep(?:ing)?|without|(?:per|a) row"):
        return False
    all_rows = not context.in_condition and _ALL_ROWS.search(context.before)
    if context.lead.startswith("for "):
        return bool(_GOES_FOR.search(context.before)) and not all_rows
    return context.in_condition or not (context.opens or all_rows)


def find_bare_budgets(text: str) -> Iterator[Phrase]:
    """Figures that stand where a budget would, but have no currency."""
    for figure in _BARE.finditer(text):
        context = _WORDS.around(text, *figure.span())
        introduced = context.bound == "upper" or context.says(f"{_SPEND}|for")
        if introduced and context.closes and figure[0] not in ("a", "an"):
            problem = (
                f"has no {'currency' if figure[0] else 'amount'}; a shell drops $ and the digit "
                "after it inside double quotes, so use single quotes or write '20 dollars'"
            )
            clear = context.opens or context.says(f"{_SPEND}|for") or not figure[0].strip("0")
            value = int(figure[0]) * DOLLAR if figure[0].isdecimal() else None
            yield Phrase(context.start, context.end, value, problem, doubtful=not clear)


def _read(amount: re.Match[str], context: Context) -> Micros:
    if re.search(rf"{_FOREIGN}|\b(?!us)[a-z]{{1,2}}\$", amount[0]):
        raise Unreadable("is not in US dollars")
    if re.search(_RATE, context.tail) or context.says("per|each|every"):
        raise Unreadable("is a price per row or period; give the total")
    if amount["range"] or context.says("between"):
        raise Unreadable("is a range; give one figure")
    if amount["minus"]:
        raise Unreadable("is negative")
    if amount["glued"] or amount["more"]:
        raise Unreadable("has no single reading; write one figure, like 1200.50")
    if context.bound in ("lower", "both"):
        raise Unreadable("sets no upper limit; say the most that may be spent")
    unit = CENT if re.search("cent|¢", amount[0]) else DOLLAR
    value = read_number(amount["after_sign"] or amount["before_unit"]) * unit
    if value.denominator != 1:
        raise Unreadable("is finer than a millionth of a dollar")
    return check_budget(int(value))


def check_budget(budget: Micros) -> Micros:
    if budget <= 0:
        raise Unreadable("is zero; a budget must be above zero" if budget == 0 else "is negative")
    if budget > MAX_BUDGET:
        raise Unreadable("is a billion dollars or more")
    return budget
