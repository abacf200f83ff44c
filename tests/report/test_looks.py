from fcmlab.learners.registry import BUILT_IN
from fcmlab.plotting.algorithm_styles import PER_PANEL, Looks


def looks_of(names):
    marks = map(Looks(names).marked, range(len(names)))
    return {name: (mark["color"], mark["marker"]) for name, mark in zip(names, marks, strict=True)}


def test_a_built_in_algorithm_looks_the_same_in_any_company():
    together = looks_of(["mine", *BUILT_IN])
    assert len(set(together.values())) == len(together)
    for name in BUILT_IN:
        assert looks_of([name])[name] == looks_of(["yours", name])[name] == together[name]


def test_other_names_take_the_colours_that_are_left():
    looks = looks_of(["a", "de", "b", "gauss_newton", *"cdefg"])
    assert len({colour for colour, _ in looks.values()}) == len(looks)


def test_panels_share_out_the_algorithms_and_their_colours():
    names = [*BUILT_IN]
    looks, panels = looks_of(names), Looks(names).panels()
    assert sorted(n for panel in panels for n in panel) == list(range(len(names)))
    for panel in panels:
        assert len({looks[names[n]][0] for n in panel}) == len(panel) <= PER_PANEL
