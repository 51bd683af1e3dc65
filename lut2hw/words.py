"""Small pieces of the text that users read and write."""


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """A number and its noun: 1 row, 2 rows."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def comma_list(text: str) -> list[str]:
    """The items of `a,b,c`."""
    return [item.strip() for item in text.split(",") if item.strip()]
