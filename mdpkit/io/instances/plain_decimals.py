"""A compiled parser for the bulk of a large instance: lines of short decimals, such as `0 1 8.01`.

numpy's takes twenty times as long, which is longer than most searches. This one declines any text
that it could not read exactly as `float` does.
"""

import numpy as np

from mdpkit._native.jit import kernel

# So a whole number and its power of ten are exact, and their quotient is rounded once.
_MOST_DIGITS = 15
_ZERO, _NINE, _POINT, _MINUS, _SPACE, _TAB, _RETURN, _NEWLINE = b"09.- \t\r\n"


def parse(text: str) -> np.ndarray | None:
    """A row for each line, or None unless all hold the same count of such numbers, and end."""
    width = len(text[: text.find("\n")].split())
    if width == 0 or not text.endswith("\n"):
        return None
    values = np.empty(len(text) // 2)
    count = _parse(np.frombuffer(text.encode("ascii", "replace"), np.uint8), width, values)
    return values[:count].reshape(-1, width).copy() if count else None


@kernel
def _parse(characters: np.ndarray, width: int, values: np.ndarray) -> int:
    """How many `values` it has filled, or 0 if it declines. The last character is a newline."""
    count = line_start = place = 0
    while place < len(characters):
        character = characters[place]
        if character == _NEWLINE:
            if count - line_start != width:
                return 0
            line_start = count
            place += 1
        elif _is_blank(characters, place):
            place += 1
        else:
            place, value = _number(characters, place)
            if place < 0:
                return 0
            values[count] = value
            count += 1
    return count


@kernel
def _is_blank(characters: np.ndarray, place: int) -> bool:
    character = characters[place]
    if character == _RETURN:  # Alone, it would end a line.
        return characters[place + 1] == _NEWLINE
    return character in (_SPACE, _TAB, _NEWLINE)


@kernel
def _number(characters: np.ndarray, place: int) -> tuple[int, float]:
    """The place after the number that starts here, or -1, and its value."""
    is_negative = characters[place] == _MINUS
    place += is_negative
    whole = digits = 0
    divisor = 1.0
    has_point = False
    while True:
        character = characters[place]
        if _ZERO <= character <= _NINE:
            whole = 10 * whole + character - _ZERO
            digits += 1
            divisor *= 10 if has_point else 1
        elif character == _POINT and not has_point:
            has_point = True
        else:
            break
        place += 1
    if not (0 < digits <= _MOST_DIGITS and _is_blank(characters, place)):
        return -1, 0.0
    return place, -(whole / divisor) if is_negative else whole / divisor
