from datetime import UTC, date, datetime

from tests.directory.support import keeper, trail
from tests.support import xml
from tests.support.world import refused
from workflows.directory import cover

DAYS = {"starts_on": date(2999, 1, 10), "ends_on": date(2999, 1, 11)}


def test_cover_spans_whole_days_of_the_company_and_the_chosen_workflows(office):
    flow = office.publish(xml.chain(xml.approval("gate", xml.user("manager"))))
    away = {"company": office.company, "user": office.manager, "stand_in": office.finance}
    arranged = cover.arrange(**away, **DAYS, workflows=[flow.pk], by=office.manager)
    office.company.time_zone = "Asia/Tokyo"
    office.company.save()

    def covered(day, hour, definition=flow.pk):
        now = datetime(2999, 1, day, hour, tzinfo=UTC)
        return cover.standing_in(office.finance.pk, office.company.pk, definition, now).exists()

    assert [covered(9, 14), covered(9, 15), covered(11, 14), covered(11, 15)] == [False, True, True, False]
    assert not covered(10, 0, flow.pk + 1)
    with refused("forbidden"):
        cover.end(arranged, by=office.finance)
    cover.end(arranged, by=office.manager)
    assert not covered(10, 0)
    assert trail("cover_removed")[0][1] == trail("cover_added")[0][2]


def test_what_cannot_be_arranged(office, rival):
    by = keeper(office)
    fine = {"company": office.company, "user": office.manager, "stand_in": office.finance, "by": by, **DAYS}
    for change, field in [
        ({"stand_in": rival.gloria}, "stand_in"),
        ({"stand_in": office.manager}, "stand_in"),
        ({"stand_in": by}, "stand_in"),
        ({"ends_on": date(2999, 1, 9)}, "ends_on"),
        ({"ends_on": date.max}, "ends_on"),
        ({"starts_on": date(2001, 1, 1), "ends_on": date(2001, 1, 2)}, "ends_on"),
        ({"workflows": [404]}, "workflows"),
    ]:
        with refused("invalid") as caught:
            cover.arrange(**fine | change)
        assert list(caught.value.extra["errors"]) == [field]
    for outsider in (office.finance, keeper(rival, "theirs")):
        with refused("forbidden"):
            cover.arrange(**fine | {"by": outsider})
