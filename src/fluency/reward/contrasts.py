"""Words that look alike to a measure of similarity, but change what a question asks."""


def _sets(text: str) -> dict[str, list[str]]:
    """For each word of each "a/b/c", the others."""
    found: dict[str, list[str]] = {}
    for members in (entry.split("/") for entry in text.split()):
        for word in members:
            found.setdefault(word, []).extend(other for other in members if other != word)
    return found


# Lemmas: a match is inflected as the word that it replaces.
OPPOSITES = _sets(
    """rise/fall increase/decrease begin/end start/stop open/close win/lose gain/lose buy/sell
    add/remove push/pull attract/repel expand/contract heat/cool melt/freeze float/sink lend/borrow
    arrive/leave enter/exit import/export include/exclude accept/reject allow/forbid enable/disable
    create/destroy build/demolish show/hide send/receive give/take love/hate like/dislike raise/lower
    agree/disagree succeed/fail remember/forget attack/defend support/oppose help/harm cause/prevent
    improve/worsen strengthen/weaken grow/shrink appear/disappear connect/disconnect lock/unlock
    install/uninstall upload/download encrypt/decrypt absorb/emit inhale/exhale tighten/loosen
    save/spend join/quit hire/fire live/die teach/learn multiply/divide keep/discard find/lose
    accelerate/decelerate encourage/discourage praise/criticize insert/delete reduce/increase
    large/small big/small long/short high/low hot/cold warm/cool fast/slow good/bad old/new early/late
    strong/weak heavy/light hard/soft easy/difficult rich/poor wet/dry thick/thin wide/narrow deep/shallow
    bright/dim loud/quiet full/empty clean/dirty cheap/expensive safe/dangerous happy/sad true/false
    right/wrong same/different similar/different positive/negative possible/impossible legal/illegal
    common/rare public/private major/minor simple/complex ancient/modern natural/artificial
    internal/external inner/outer upper/lower horizontal/vertical direct/indirect stable/unstable
    correct/incorrect visible/invisible formal/informal permanent/temporary male/female odd/even
    maximum/minimum first/last next/previous north/south east/west northern/southern eastern/western
    top/bottom front/back input/output advantage/disadvantage benefit/drawback success/failure
    victory/defeat profit/loss supply/demand friend/enemy war/peace birth/death majority/minority
    day/night summer/winter winner/loser before/after above/below inside/outside up/down with/without
    always/never often/rarely quickly/slowly"""
)
QUANTITIES = _sets(
    """all/some both/either always/sometimes once/twice
    two/three/four/five/six/ten/twelve hundred/thousand/million second/third/fourth/fifth"""
)
UNITS = _sets(
    """minute/hour day/week/month/year decade/century seconds/minutes/hours
    days/weeks/months/years decades/centuries daily/weekly/monthly/yearly mm/cm/km kg/lb kb/mb/gb
    inch/foot/yard/mile inches/feet/yards/miles meter/kilometer/centimeter metre/kilometre/centimetre
    meters/kilometers/centimeters metres/kilometres/centimetres gram/kilogram/ounce
    grams/kilograms/ounces/pounds liters/gallons litres/gallons/pints cups/teaspoons/tablespoons
    dollars/euros/cents celsius/fahrenheit/kelvin degrees/radians joules/watts/volts bits/bytes"""
)
COMPARISONS = _sets("more/less most/least better/worse best/worst fewer/more greater/smaller")
MODALS = _sets("can/must could/must may/must should/can")
TENSES = _sets("is/was are/were does/did has/had") | {"do": ["did"], "will": ["did"]}
TENSES["did"] = ["will"]  # it agrees with any subject

RESTRICTIONS = (
    "in winter", "at night", "in Canada", "for children", "before 1900", "on weekends", "in cities",
    "under water", "during a war", "for beginners", "in small towns", "after a storm", "last year",
    "at high altitude", "without help", "in an emergency", "when it rains", "on a phone", "for free",
)  # fmt: skip
