"""The import paths of earlier releases."""

import importlib

import pytest

from uth_idl import moved


@pytest.mark.parametrize("old", moved._MOVED)
def test_every_moved_name_is_found_at_its_old_path(old):
    module = importlib.import_module(old)
    for name, target in moved._MOVED[old].items():
        new_module, _, new_name = target.partition(":")
        home = importlib.import_module(new_module)
        owner, _, name = name.rpartition(".")
        if name == "*":
            name = next(
                key
                for key in home.__dir__() + getattr(home, "__all__", [])
                if key not in moved._MOVED[old] and key[0] != "_"
            )
        assert getattr(getattr(module, owner) if owner else module, name) is getattr(home, new_name or name)
    assert not hasattr(module, "no_such_name")
