"""Reads the datasets `notices` and `orders`. No run does: they are never stored."""

from uth_idl.decisions import NOTICE, ORDER
from uth_idl.errors import Refused
from uth_idl.text import printable
from uth_jobs.inputs import Inputs, datasets
from uth_jobs.inputs.layout import leaves
from uth_jobs.inputs.rejects import admit
from uth_reporting.statements.causes import Causes, Notice, Order

_MOST_ROWS = 5_000_000
"""This process holds them all."""


def read_causes(inputs: Inputs) -> Causes:
    """No share of them may be bad, since each counts. Rows that are alike count once."""
    found: dict[str, Notice | Order] = {}
    for dataset, prefix, parse in ((datasets.NOTICES, NOTICE, Notice.of), (datasets.ORDERS, ORDER, Order.of)):
        if not inputs.has(dataset):
            continue
        read, names = inputs.read(dataset), [leaf.name for leaf in leaves(dataset.struct)]
        if read.size > _MOST_ROWS:
            raise Refused(f"{dataset.name} has more than {_MOST_ROWS:,} rows; narrow it with `where`")
        admit(read, read.bad.count(), read.size, 0)
        for row in read.valid.select(*names).toLocalIterator():
            try:
                cause = parse(row.asDict())
                if found.setdefault(prefix + row[0], cause) != cause:
                    raise ValueError("two rows have this id, and differ")
            except ValueError as error:
                raise Refused(f"{dataset.name}, {names[0]} {printable(row[0][:80])}: {error}") from error
    return found
