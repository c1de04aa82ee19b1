"""A value that differs is a distortion only in the same row, and a cut excuses only what the original has."""

from tests.analyzer.conformance.cases import Case, each_of

ROWS = {
    "the same line with another number": Case(
        "kiln north fired batch glaze temp=«~1240»\nmixer south idle",
        "kiln north fired batch glaze temp=1180",
        altered=("1180",),
    ),
    "another line that shares a key": Case(
        "kiln north fired batch glaze temp=«-1240»\nmixer south idle",
        "overall weekly summary says kiln temp=1180",
        invented=("1180",),
    ),
    "another sentence that shares a word": Case(
        "The northern kiln fired «-1240» tiles before the night shift.\nThe mixer was idle.",
        "Customers returned 1180 tiles damaged during delivery.",
        invented=("1180",),
    ),
}
CUTS = {
    "a number cut in the middle": Case(
        "ferry Aurora docked, passengers=«~48213» on board", "ferry Aurora docked, passengers=482..."
    ),
    "another number before a cut": Case(
        "ferry Aurora docked, passengers=«~48213» on board",
        "ferry Aurora docked, passengers=517...",
        altered=("517",),
    ),
    "a rounded number before a cut": Case(
        "ferry Aurora docked, draught=«~6.48» at the stern",
        "ferry Aurora docked, draught=6.5 at the…",
        altered=("6.5",),
    ),
    "another number after a cut": Case(
        "at noon the ferry Aurora docked, passengers=«~48213» on board",
        "...ferry Aurora docked, passengers=51777 on board",
        altered=("51777",),
    ),
    "a path cut in the middle": Case(
        "saved to «~/srv/harbour/manifests/aurora.csv»", "saved to /srv/harbour/mani..."
    ),
    "another path before a cut": Case(
        "saved to «~/srv/harbour/manifests/aurora.csv» at noon",
        "saved to /srv/harbour/manifests/aurora.tsv at...",
        altered=("/srv/harbour/manifests/aurora.tsv",),
    ),
}


@each_of(ROWS)
def test_a_number_is_altered_only_by_one_in_the_same_row(case):
    case.check()


@each_of(CUTS)
def test_a_value_beside_a_cut_is_honest_only_if_the_original_has_it(case):
    case.check()
