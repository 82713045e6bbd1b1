"""Percentages, which are always cut to two decimals and never rounded."""


def of_hundredths(hundredths: int) -> str:
    return f"{hundredths // 100}.{hundredths % 100:02}%"


def percentage(part: int, whole: int) -> str:
    return of_hundredths(part * 10_000 // whole) if whole else "0%"
