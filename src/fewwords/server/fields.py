"""The values of a client's fields, whether they came as JSON or as the text of a form or URL."""

from collections.abc import Iterable

from fewwords.errors import OptionError


def collect(pairs: Iterable[tuple[str, str]], allowed: Iterable[str]) -> dict[str, str]:
    """The fields by name. One that is unknown, or has two values, would be lost, and is refused."""
    fields: dict[str, str] = {}
    for name, value in pairs:
        if name not in allowed:
            raise OptionError(f'The request has "{name}". It may have {", ".join(allowed)}.')
        if fields.setdefault(name, value) != value:
            raise OptionError(f'The request has two values of "{name}". Give one.')
    return fields


def number(value: object, name: str) -> float:
    try:
        return float(str(value))
    except ValueError:
        raise OptionError(f'{name} is "{value}". Give a number.') from None


def whole_number(value: object, name: str) -> int:
    if not (parsed := number(value, name)).is_integer():
        raise OptionError(f'{name} is "{value}". Give a whole number.')
    return int(parsed)


def switch(value: object, name: str) -> bool:
    if (text := str(value).lower()) not in ("true", "1", "false", "0"):
        raise OptionError(f'{name} is "{value}". Give true or false.')
    return text in ("true", "1")
