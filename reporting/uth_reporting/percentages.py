"""Percentages, which are always cut to two decimals and never rounded."""


def of_hundredths(hundredths: int) -> str:
    return f"{hundredths // 100}.{hundredths % 100:02}%"


def percentage(part: int, whole: int) -> str:
    return of_hundredths(part * 10_000 // whole) if whole else "0%"


def is_above_100(part: int, whole: int) -> bool:
    """No report shows such a share. A share of nothing is 0%."""
    return 0 < whole < part
