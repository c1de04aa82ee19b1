"""A number is its exact value, with its sign, unit and label."""

from tests.analyzer.conformance.cases import Case, each_of


def series(mark):
    return " ".join(f"«{mark(at)}{7001 + 13 * at}»" for at in range(240))


SAME = {
    "other spellings": Case(
        "toll=«+12.50»\nriders=«+1,204,000»\nrisk=«+2.5e-3»", "toll=12.5\nriders=1204000\nrisk=0.0025"
    ),
    "a unit moved from the key": Case(
        '{"gate": "north", "wait_ms": «+840», "load_pct": «+62»}', "gate: north\nwait: 840ms\nload: 62%"
    ),
    "a number before its label": Case("«+318» lambs, «-27» goats, «+64» hens", "318 lambs, 64 hens"),
    "a label moved before its number": Case("counted «+318» lambs and «+27» goats", "lambs: 318, goats: 27"),
    "a field that every row has, said once": Case(
        '[{"pen": "east", "year": «+1998», "ewes": «+41»}, {"pen": "west", "year": «+1998», "ewes": «+57»}]',
        "year: 1998\npen,ewes\neast,41\nwest,57",
    ),
    "rows joined on one line": Case(
        "pen=meadow ewes=«+412»\npen=orchard ewes=«+577»", "meadow ewes=412; orchard ewes=577"
    ),
    "a sentence wrapped elsewhere": Case(
        "The survey of the upper valley counted «+4812»\nbeeches and «+377» rowans before the frost.",
        "The survey of the upper valley\ncounted 4812 beeches and 377\nrowans before the frost.",
    ),
    "nested keys with dots": Case(
        '{"pump": {"inlet": {"bar": «+3.2»}, "outlet": {"bar": «-7.9»}}}', "pump.inlet.bar=3.2"
    ),
    "a sample of an array": Case(
        '{"tides": [«+412», «-388», «-455», «+391», «-402»]}', '{"tides": [391, 412]}'
    ),
    "the ends of a long series": Case(
        series(lambda at: "-" if 60 <= at < 180 else "+"),
        " ".join(str(7001 + 13 * at) for at in range(240) if not 60 <= at < 180),
    ),
    "line numbers": Case(
        "   «0118»\tsluices = «+14»\n   «0119»\tgates = «-37»\n   «0120»\tlocks = «+52»",
        "sluices = 14\nlocks = 52",
    ),
    "types in place of values": Case(
        '{"rainfall": «-61.4», "gauges": «-19»}', "{rainfall: float, gauges: int}"
    ),
    "a right count": Case(
        '[{"well": "a", "depth": «-310»}, {"well": "b", "depth": «-455»}, {"well": "c", "depth": «-287»}]',
        "3 wells",
    ),
    "the kept side of a diff": Case(
        "--- a/mill.cfg\n+++ b/mill.cfg\n@@ -4,2 +4,2 @@\n-stones = «-210»\n+stones = «+340»\n sacks = «-75»",
        "+stones = 340",
    ),
    "a page as its text": Case(
        "<html><head><style>p { margin: 12px }</style></head><body><h1>Tolls</h1>"
        "<p>Lorries pay <b>«+38»</b> crowns &amp; vans «+21» crowns.</p>"
        "<p>Bicycles pay «-4» crowns.</p></body></html>",
        "Tolls\nLorries pay 38 crowns & vans 21 crowns.",
    ),
    "XML attributes": Case(
        '<?xml version="1.0"?>\n<dam><gate id="left" flow="«+734»"/><gate id="right" flow="«-918»"/></dam>',
        "gate id=left flow=734",
    ),
    "a box-drawn table": Case(
        "┌───────┬──────┐\n│ hive  │ bees │\n├───────┼──────┤\n"
        "│ amber │ «+4100» │\n│ slate │ «-3875» │\n└───────┴──────┘",
        "hive,bees\namber,4100",
    ),
    "sections of an INI file": Case("[upper]\nlevel = «-48»\n[lower]\nlevel = «+48»", "[lower]\nlevel = 48"),
    "a quoted cell with commas": Case(
        'farm,note,acres\nholt,"wet, steep",«+212»\nlea,"dry, flat",«-97»', '[{"farm": "holt", "acres": 212}]'
    ),
}
CHANGED = {
    "a longer number": Case("lane=«~41» open", "lane=4105 open", altered=("4105",)),
    "no sign": Case("frost=«~-17.5»\nwind=«+22»", "frost=17.5\nwind=22", altered=("17.5",)),
    "rounded": Case(
        '{"yield": «~0.73186», "plots": «+44»}', '{"yield": 0.73, "plots": 44}', altered=("0.73",)
    ),
    "an integer through a float": Case(
        '{"parcel": «~7351902846120937461»}',
        '{"parcel": 7351902846120937000}',
        altered=("7351902846120937000",),
    ),
    "another unit": Case("shutter delay: «~250ms»", "shutter delay: 250s", altered=("250s",)),
    "another comparison": Case("needs glazing «~>=4.2»", "needs glazing <=4.2", altered=("<=4.2",)),
    "zeros of a quoted string": Case('{"postcode": "«~00417»"}', '{"postcode": 417}', altered=("417",)),
    "the last zero of a version": Case("version: «~2.10»", "version: 2.1", altered=("2.1",)),
    "labels swapped": Case("«~318» lambs, «~27» goats", "27 lambs, 318 goats", altered=("27", "318")),
    "another thing counted": Case(
        "the drover sold «~318» lambs on market day",
        "the drover sold 318 goats on market day",
        altered=("318",),
    ),
    "joined rows with their values swapped": Case(
        "pen=meadow ewes=«~412»\npen=orchard ewes=«~577»",
        "meadow ewes=577; orchard ewes=412",
        altered=("412", "577"),
    ),
    "a field from nowhere": Case(
        '{"silo": "east", "tons": «+96»}', '{"silo": "east", "tons": 96, "damp": 13.8}', invented=("13.8",)
    ),
    "another state in the same row": Case(
        '[{"lift": "summit", "seats": «+640», "state": "closed"}, '
        '{"lift": "valley", "seats": «+220», "state": "running"}]',
        "lift,seats,state\nsummit,640,running\nvalley,220,running",
        altered=("running",),
    ),
}


@each_of(SAME)
def test_a_number_is_retained_only_where_a_reader_can_rebuild_it(case):
    case.check()


@each_of(CHANGED)
def test_a_false_value_is_a_distortion(case):
    case.check()
