"""Posts to moderate, whose texts and rarer label would be markup in a browser or a terminal."""

MARKUP = "<img src=x onerror=alert(1)> [bold]"
ESCAPE = "\x1b[2J"
RUDE, FINE = "<i>rude</i>", "fine"


def posts(numbers):
    """Texts with their labels. One in four is rude."""
    return {f"{MARKUP}{ESCAPE} post {n}": FINE if n % 4 else RUDE for n in numbers}


def missing_one_in(rude_posts):
    """A script for a provider that is right but for those."""

    def answer(text):
        number = int(text.split()[-1])
        return FINE if number % 4 or number // 4 % rude_posts == 0 else RUDE

    return answer
