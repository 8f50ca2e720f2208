"""What the package promises to keep: its names, and arguments to which a later release can add."""

import inspect
import re
import typing

from blocks import ROOT

import tetfem

PUBLIC = {name: value for name, value in vars(tetfem).items() if not name.startswith("_") and name != "autograd"}
MEMBERS = {
    f"{name}.{key}": member
    for name, kind in PUBLIC.items()
    if isinstance(kind, type)
    for key, member in vars(kind).items()
    if not key.startswith("_") and (inspect.isfunction(member) or isinstance(member, property))
}
FUNCTIONS = {
    name: function
    for name, item in (PUBLIC | MEMBERS).items()
    if inspect.isfunction(function := item.__init__ if isinstance(item, type) else item)
}


def test_all_lists_every_public_name():
    assert sorted(tetfem.__all__) == sorted([*PUBLIC, "__version__"])


def test_everything_public_is_described():
    assert [name for name, item in (PUBLIC | MEMBERS).items() if not item.__doc__] == []
    assert set(PUBLIC) <= set(re.findall(r"`(\w+)", (ROOT / "docs/python.md").read_text()))


def test_few_optional_arguments_go_by_position():
    found = {
        f"{name}({parameter.name})"
        for name, function in FUNCTIONS.items()
        for parameter in inspect.signature(function).parameters.values()
        if parameter.kind != parameter.KEYWORD_ONLY and parameter.default is not parameter.empty
    }
    assert found == {
        "Analysis(type)",
        "Batch.reset(mask)",
        "Curve(shape)",
        "Material(model)",
        "Pose(position)",
        "Pose(orientation)",
        "Simulation.device_array(field)",
        "Simulation.set_state(displacements)",
        "Tool(shape)",
        "View(setup)",
        "to_pyvista(result)",
    }


def test_no_record_takes_more_than_two_fields_by_position():
    assert [name for name, kind in PUBLIC.items() if len(getattr(kind, "__match_args__", ())) > 2] == []


def test_signatures_are_readable_and_their_types_can_be_looked_up():
    for name, function in FUNCTIONS.items():
        assert not re.search(r"numpy\._typing|<function", str(inspect.signature(function))), name
    assert typing.get_type_hints(tetfem.Support)["rotation"] == tetfem.Rotation | None
