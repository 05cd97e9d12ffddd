import re

import pytest

from tests.limits import cases


@pytest.mark.only_on("sqlite")
@pytest.mark.parametrize("kind", cases.KINDS, ids=lambda kind: kind.__name__)
def test_every_interface_refuses_input_past_a_limit_and_names_the_limit(office, tmp_path, kind):
    doors = cases.Doors(office, tmp_path, far=False)
    answers = [(case, case.send()) for case in kind(doors)]
    assert [(*case[:2], words[:300]) for case, words in answers if not re.search(case.names, words)] == []
    assert doors.untouched()
